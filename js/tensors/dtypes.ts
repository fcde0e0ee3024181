import type { DType, TensorData } from "../types.js";

export type NumericData = Exclude<TensorData, unknown[]>;

export interface ArrayType<T> {
  new (length: number): T;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

// As in core/base/limits.h.
export const MAX_RANK = 8;
export const MAX_TENSOR_SIZE = 2 ** 31 - 1;
/** Of one input or output. Far more would end the process, as an Array too long for the engine. */
export const MAX_STRINGS = 2 ** 24;

/** How the values of one dtype are held in JavaScript. */
export interface Encoding {
  array: ArrayType<NumericData> & { name: string };
  /** Other typed arrays that an input may be, each with the dtype that it stands for. */
  alsoTakes?: Readonly<Record<string, DType>>;
  /** Array elements for each value, if not one. */
  parts?: 2;
  /** For integers: the least value, and one past the greatest. */
  range?: readonly [number, number];
  /** The width of a value in the heap, if it is below a byte. */
  packedBits?: 2 | 4;
  /** For the 16-bit floats, whose array holds their bits. */
  fractionBits?: 7 | 10;
}

const signed = (bits: number) => [-(2 ** (bits - 1)), 2 ** (bits - 1)] as const;
const unsigned = (bits: number) => [0, 2 ** bits] as const;
const FLOAT_ARRAYS = { Float32Array: "float32", Float16Array: "float16" } as const;

/** Strings, and the types that only operators exchange, have none. */
export const ENCODINGS: Readonly<Partial<Record<DType, Encoding>>> = {
  float32: { array: Float32Array },
  float64: { array: Float64Array },
  float16: { array: Uint16Array, fractionBits: 10, alsoTakes: FLOAT_ARRAYS },
  bfloat16: { array: Uint16Array, fractionBits: 7, alsoTakes: FLOAT_ARRAYS },
  int8: { array: Int8Array, range: signed(8) },
  int16: { array: Int16Array, range: signed(16) },
  int32: { array: Int32Array, range: signed(32), alsoTakes: { BigInt64Array: "int64" } },
  int64: { array: BigInt64Array, range: signed(64), alsoTakes: { Int32Array: "int32" } },
  uint8: { array: Uint8Array, range: unsigned(8), alsoTakes: { Uint8ClampedArray: "uint8" } },
  uint16: { array: Uint16Array, range: unsigned(16) },
  uint32: { array: Uint32Array, range: unsigned(32) },
  uint64: { array: BigUint64Array, range: unsigned(64), alsoTakes: { Int32Array: "int32" } },
  bool: { array: Uint8Array, range: unsigned(1) },
  complex64: { array: Float32Array, parts: 2 },
  complex128: { array: Float64Array, parts: 2 },
  int4: { array: Int8Array, range: signed(4), packedBits: 4 },
  int2: { array: Int8Array, range: signed(2), packedBits: 2 },
  uint4: { array: Uint8Array, range: unsigned(4), packedBits: 4 },
};

export function countOf(shape: readonly number[]): number {
  let count = 1;
  for (let axis = 0; axis < shape.length; axis++) count *= shape[axis];
  return count;
}
