import type { Table } from "./options.js";
import type { Spec, Value } from "./value.js";

/** A node that has passed its CPU kernel's checks, so its operands and options fit together. */
export interface Op {
  readonly inputCount: number;
  readonly outputs: readonly Spec[];
  /** The first of them. */
  readonly output: Spec;
  readonly allowsHalves: boolean;
  /** These two decline a tensor that the GPU cannot hold. */
  input(index: number): Value;
  optionalInput(index: number): Value | undefined;
  /** The values of an input that decides the output's shape, and so is known by now. */
  ints(index: number): number[];
  options<Name extends string>(table: Table<Name>): Record<Name, number>;
  /** One of the int32 words that MediaPipe's operators have for options. */
  customWord(index: number): number;
}

/** Gives the node's outputs. Their shapes need only have the right number of elements. */
export type Lower = (op: Op) => Value | Value[];
