// NumPy's .npy files.
import { type DType as NpyType, dump, parse } from "npyjs";
import { invalidInput, messageOf } from "../../errors.js";
import { countOf, ENCODINGS } from "../../tensors/dtypes.js";
import { fromHalfBits } from "../../tensors/half.js";
import type { DType, Tensor } from "../../types.js";
import { checkLimit, MAX_ARRAY_VALUES } from "../limits.js";
import type { StoredArray } from "./stored.js";

const DTYPES: Partial<Record<string, DType>> = {
  b1: "bool",
  i1: "int8",
  i2: "int16",
  i4: "int32",
  i8: "int64",
  u1: "uint8",
  u2: "uint16",
  u4: "uint32",
  u8: "uint64",
  f2: "float16",
  f4: "float32",
  f8: "float64",
  c8: "complex64",
  c16: "complex128",
};

export const isNpy = (file: Buffer): boolean => file.toString("latin1", 0, 6) === "\x93NUMPY";

/** In Fortran order the first index changes fastest. */
function toRowMajor(values: unknown[], shape: readonly number[], parts: number): unknown[] {
  const strides = shape.map((_, axis) => parts * countOf(shape.slice(0, axis)));
  return values.map((_, at) => {
    let from = at % parts;
    let rest = Math.floor(at / parts);
    for (let axis = shape.length - 1; axis >= 0; axis--) {
      from += (rest % shape[axis]) * strides[axis];
      rest = Math.floor(rest / shape[axis]);
    }
    return values[from];
  });
}

function parseNpy(file: Buffer): ReturnType<typeof parse> {
  try {
    return parse(new Uint8Array(file).buffer);
  } catch (error) {
    const advice = "NumPy's numbers and booleans are read, in little-endian order";
    const isCut = error instanceof RangeError;
    throw invalidInput(isCut ? "it is cut short" : `${messageOf(error)}; ${advice}`);
  }
}

export function readNpy(file: Buffer): StoredArray {
  const { data, shape, dtype: code, fortranOrder } = parseNpy(file);
  const dtype = DTYPES[code];
  if (!dtype) throw invalidInput("it holds text, which is read from JSON files");
  const elements = data as unknown as ArrayLike<unknown>;
  checkLimit(elements.length, MAX_ARRAY_VALUES, "values");
  const values = Array.from(elements);
  const parts = ENCODINGS[dtype]?.parts ?? 1;
  if (values.length !== countOf(shape) * parts) {
    throw invalidInput(
      `its header says [${String(shape)}], but it has ${values.length / parts} values`,
    );
  }
  return { dtype, shape, values: fortranOrder ? toRowMajor(values, shape, parts) : values };
}

/** NumPy lacks bfloat16 and the integers below a byte, so they become the next wider type. */
export function writeNpy(tensor: Exclude<Tensor, { dtype: "string" }>): Uint8Array {
  const dtype = Object.keys(DTYPES).find((code) => DTYPES[code] === tensor.dtype) as NpyType;
  const data =
    tensor.dtype === "bfloat16"
      ? Float32Array.from(tensor.data, (bits) =>
          fromHalfBits(bits, ENCODINGS.bfloat16!.fractionBits!),
        )
      : tensor.data;
  return new Uint8Array(dump(data, [...tensor.shape], { dtype }));
}
