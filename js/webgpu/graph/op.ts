import type { Described } from "../descriptions.js";
import type { Spec, Value } from "./value.js";

/** A node that has passed its CPU kernel's checks, so its operands and options fit together. */
export interface Op extends Described {
  readonly inputCount: number;
  readonly outputs: readonly Spec[];
  /** The first of them. */
  readonly output: Spec;
  readonly allowsHalves: boolean;
  /** These decline a tensor that the GPU cannot hold. Only `weights` may be quantised in blocks. */
  input(index: number): Value;
  optionalInput(index: number): Value | undefined;
  weights(index: number): Value;
}

/** Gives the node's outputs. Their shapes need only have the right number of elements. */
export type Lower = (op: Op) => Value | Value[];
