// How a model's tensors appear in the Open Inference Protocol.
import { FlatrunError, quote } from "../../../errors.js";
import { ENCODINGS } from "../../../tensors/dtypes.js";
import type { DType, TensorInfo } from "../../../types.js";

/** The protocol has no narrow or complex types: they take that of the array that holds them. */
const DATATYPES: Record<DType, string> = {
  bool: "BOOL",
  int2: "INT8",
  int4: "INT8",
  int8: "INT8",
  int16: "INT16",
  int32: "INT32",
  int64: "INT64",
  uint4: "UINT8",
  uint8: "UINT8",
  uint16: "UINT16",
  uint32: "UINT32",
  uint64: "UINT64",
  float16: "FP16",
  bfloat16: "BF16",
  float32: "FP32",
  float64: "FP64",
  complex64: "FP32",
  complex128: "FP64",
  string: "BYTES",
};

export interface TensorMetadata {
  name: string;
  datatype: string;
  shape: readonly number[];
}

export const isComplex = (dtype: DType): boolean => ENCODINGS[dtype]?.parts === 2;

/** A complex tensor gains a last dimension: real, imaginary. */
export const wireShape = (dtype: DType, shape: readonly number[]): readonly number[] =>
  isComplex(dtype) ? [...shape, 2] : shape;

/** The protocol goes by name, so a name that is empty or shared gains its tensor's position. */
export function metadataOf(infos: readonly TensorInfo[]): TensorMetadata[] {
  return infos.map(({ name, dtype, shape }, position) => {
    const datatype = DATATYPES[dtype] as string | undefined;
    if (!datatype) {
      throw new FlatrunError("unsupported", `${quote(name)} is ${dtype}, which cannot be served`);
    }
    const isDistinct = name && infos.filter((other) => other.name === name).length === 1;
    return {
      name: isDistinct ? name : `${name}#${position}`,
      datatype,
      shape: wireShape(dtype, shape),
    };
  });
}
