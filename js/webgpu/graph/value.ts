// What operators are lowered to: values, and the steps that compute them. None of it needs a device.
import { countOf } from "../../tensors/dtypes.js";
import type { DType, TensorInfo } from "../../types.js";
import type { Format, Scalar, Width } from "../wgsl/storage.js";

/** Thrown while lowering a node whose meaning the GPU cannot match. The message says why. */
export class Declined extends Error {}

export function decline(reason: string): never {
  throw new Declined(reason);
}

export interface Spec {
  dtype: DType;
  shape: readonly number[];
  quantization?: TensorInfo["quantization"];
}

export interface Constant {
  /** Programs share the buffer of a constant that has a key. */
  key: string | undefined;
  /** As they are uploaded. Computed anew at each call, so that nothing keeps them. */
  elements(this: void): ArrayBufferView & ArrayLike<number | bigint>;
}

/** Dense, row-major elements: a constant, the result of a step, or else an input of the subset. */
export interface Data {
  dtype: DType;
  count: number;
  format: Format;
  constant?: Constant;
  step?: Step;
  /** The node of the file that the step belongs to. */
  node?: number;
}

/** Reshapes of one another share their data. */
export interface Value extends Spec {
  data: Data;
  /** What it was made from, for a reader that can do that itself and spare a step. */
  dequantized?: Value;
  padded?: { source: Value; before: readonly number[] };
  /** For a matrix of integers in which each `size` neighbours of a row share one of the `scales`. */
  blocks?: { size: number; scales: Value };
}

interface StepBase {
  inputs: readonly Value[];
  /** The inputs that it reads only once, which are as cheap to compute in place as to load. */
  inlines?: readonly Value[];
  /** How many neighbouring elements it computes at once. */
  width: Width;
  /** How many multiplications it takes, where that is more than one for each output. */
  work?: number;
  /** How many formulas its code has, where that is more than one. */
  formulas?: number;
}

/** A pure function from an index to elements, which other steps may absorb. */
export interface MapStep extends StepBase {
  /** Output i reads only element i of each of `inlines`. */
  isElementwise?: boolean;
  /** If all that it does is read its one input in this order. */
  view?: View;
  /** The body of a WGSL function of `i`, which is a multiple of `width`. */
  element(shader: Shader, width: Width): string;
}

export interface Launch {
  /** The body of the entry point. It sees `group` and `thread`, and calls `finish(index, value)`. */
  main: string;
  threads: number;
  groups: number;
}

/** A step that decides for itself how threads share its work. */
export interface KernelStep extends StepBase {
  /** A layer's result may be stored in halves, unless a reduction reads it. */
  role: "layer" | "reduction" | "update";
  /** Of an update: the copy, which nothing else reads, that it changes in part and so becomes. */
  overwrites?: Data;
  launch(shader: Shader): Launch;
}

export type Step = MapStep | KernelStep;

export const isMap = (step: Step): step is MapStep => "element" in step;

/** How each dtype that the GPU has is laid out in a tensor. */
export const FORMATS: Readonly<Partial<Record<DType, Format>>> = {
  float32: "f32",
  float16: "f16",
  int32: "i32",
  int64: "i64",
  int16: "i16",
  int8: "i8",
  uint8: "u8",
  bool: "u8",
};

export function dataOf({ dtype, shape }: Spec): Data {
  const format = FORMATS[dtype] ?? decline(`the GPU has no ${dtype}`);
  return { dtype, count: countOf(shape), format };
}

export interface Axis {
  extent: number;
  stride: number;
}

/** Nested loops over a tensor's elements, from `start`. */
export interface View {
  start: number;
  axes: readonly Axis[];
}

/** What shaders are written for. */
export interface Features {
  isSoftware: boolean;
  subgroups: boolean;
  packedDot: boolean;
  /** How much memory a workgroup may have. */
  groupBytes: number;
}

/** What a step writes its WGSL with. */
export interface Shader {
  readonly features: Features;
  int(value: number): string;
  float(value: number): string;
  /**
   * The same floats, as a value that the compiler can relate to no other. WGSL lets it treat floats as
   * reals, so that x - x is 0 even for NaN, and (x + c) - c is x. It cannot see through an OR with a
   * uniform, which costs one instruction.
   */
  opaque(floats: string, width: Width): string;
  /** Declares a function or a variable under a new name, and gives that. */
  declare(keyword: string, rest: string): string;
  /** For declarations that a shader has only once, and that can keep their names. */
  include(code: string): void;
  /** The `width` elements from `index`, which must be a multiple of it. */
  read(value: Pick<Value, "data">, index: string, width: Width): string;
  /** In an update of width 4: the four elements that the output holds from `index`. */
  readOutput(index: string): string;
  /** Four 8-bit elements as one u32. */
  readBytes(value: Value, index: string): string;
}

export function valueOf({ dtype, shape, quantization }: Spec, data: Data): Value {
  return { dtype, shape, quantization, data };
}

export function computed(spec: Spec, step: Step): Value {
  return valueOf(spec, { ...dataOf(spec), step });
}

export function constant(spec: Spec, key: Constant["key"], elements: Constant["elements"]): Value {
  return valueOf(spec, { ...dataOf(spec), constant: { key, elements } });
}

export function reshaped(value: Value, shape: readonly number[]): Value {
  return valueOf({ ...value, shape }, value.data);
}

export const scalarOf = ({ dtype }: { dtype: DType }): Scalar =>
  dtype.startsWith("float") ? "f32" : "i32";

/** Whether its integers stand for real numbers. As on the CPU, wide ones ignore their scale. */
export const isScaled = ({ dtype, quantization }: Spec): boolean =>
  quantization !== undefined && ["int8", "uint8", "int16"].includes(dtype);

export const isReal = (spec: Spec): boolean => scalarOf(spec) === "f32" || isScaled(spec);

/** A constant of one element travels with the uniforms, and takes no binding. */
export const isUniform = (data: Data): boolean =>
  data.constant !== undefined && data.count === 1 && data.format !== "i64";

export const widthOf = (extent: number): Width => (extent % 4 === 0 ? 4 : 1);

export const divideUp = (a: number, b: number): number => Math.ceil(a / b);

export const range = (length: number): number[] => Array.from({ length }, (_, i) => i);
