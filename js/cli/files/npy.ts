// NumPy's .npy files.
import { type DType as NpyType, dump, parse } from "npyjs";
import { invalidInput, quote, wrapError } from "../../errors.js";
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

const HEADER_START = 12;
const MAX_HEADER_BYTES = 1 << 16;
const NUMPY_MAX_RANK = 64;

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

/** It is checked first, since npyjs would turn any amount of text or booleans into an Array. */
function checkedDtype(file: Buffer): DType {
  const headerEnd = file.indexOf("\n", HEADER_START) + 1;
  if (headerEnd === 0 || headerEnd > MAX_HEADER_BYTES) throw invalidInput("its header has no end");
  const [, descr] = /'descr'\s*:\s*'([^']+)'/.exec(file.toString("latin1", 0, headerEnd)) ?? [];
  const [, code, size] = /^[<|]([a-z](\d+))$/.exec(descr) ?? [];
  const dtype = DTYPES[code];
  if (!dtype) {
    throw invalidInput(
      `its type is ${descr ? quote(descr) : "not a simple one"}, but only little-endian numbers ` +
        "and booleans are read. Give text as JSON",
    );
  }
  checkLimit(Math.floor((file.length - headerEnd) / Number(size)), MAX_ARRAY_VALUES, "values");
  return dtype;
}

function parseNpy(file: Buffer): ReturnType<typeof parse> {
  try {
    return parse(new Uint8Array(file).buffer);
  } catch (error) {
    if (error instanceof RangeError) throw invalidInput("it is cut short");
    throw wrapError("invalid_input", "it is damaged", error);
  }
}

export function readNpy(file: Buffer): StoredArray {
  const dtype = checkedDtype(file);
  const { data, shape, fortranOrder } = parseNpy(file);
  if (shape.length > NUMPY_MAX_RANK || !shape.every((dim) => Number.isInteger(dim) && dim >= 0)) {
    throw invalidInput(`its header has no valid shape, but ${quote(String(shape))}`);
  }
  const values = Array.from(data as unknown as ArrayLike<unknown>);
  const parts = ENCODINGS[dtype]?.parts ?? 1;
  if (values.length !== countOf(shape) * parts) {
    throw invalidInput(
      `its header says [${String(shape)}], but it has ${values.length / parts} values`,
    );
  }
  const inRows = fortranOrder ? toRowMajor(values, shape, parts) : values;
  return { dtype, shape, values: inRows, hasFloats: dtype.startsWith("float") };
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
