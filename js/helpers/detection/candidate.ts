import type { Box } from "../../types.js";

/** What a detector has found, with the box from 0 to 1 of its input. */
export interface Candidate {
  index: number;
  score: number;
  box: Box;
}

/** An output. Its real numbers are worked out only once its shape has been recognised. */
export interface Reals {
  shape: readonly number[];
  values: () => Float32Array;
}

/** Quantisation may carry a score a little past 0 or 1. */
export const isScore = (value: number): boolean => value > -0.05 && value < 1.05;
