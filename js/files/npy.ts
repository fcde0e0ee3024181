// NumPy's .npy files.
import { type DType as NpyType, dump, parse } from "npyjs";
import { invalidInput, kindOf, overLimit, quote, readArgument } from "../errors.js";
import { wrongKind } from "../file-kind.js";
import { realsOf } from "../helpers/quantization.js";
import { countOf, ENCODINGS, MAX_TENSOR_SIZE, type NumericData } from "../tensors/dtypes.js";
import type { DType, Tensor } from "../types.js";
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

const NEWLINE = 10;
const HEADER_START = 12;
const MAX_HEADER_BYTES = 1 << 16;
const NUMPY_MAX_RANK = 64;

const textOf = (bytes: Uint8Array): string => String.fromCharCode(...bytes);

export const isNpy = (file: Uint8Array): boolean => textOf(file.subarray(0, 6)) === "\x93NUMPY";

/** In Fortran order the first index changes fastest. */
function toRowMajor(values: NumericData, shape: readonly number[], parts: number): NumericData {
  const axes = shape.map((dim, axis) => ({ dim, stride: parts * countOf(shape.slice(0, axis)) }));
  const inRows = values.slice();
  let to = 0;
  const copy = (axis: number, from: number): void => {
    const { dim, stride } = axes[axis];
    for (let i = 0; i < dim; i++, from += stride) {
      if (axis + 1 < axes.length) copy(axis + 1, from);
      else for (let part = 0; part < parts; part++) inRows[to++] = values[from + part];
    }
  };
  if (axes.length > 1 && values.length > 0) copy(0, 0);
  return inRows;
}

function dtypeOf(header: string): DType {
  const [, descr] = /'descr'\s*:\s*'([^']+)'/.exec(header) ?? [];
  const dtype = DTYPES[/^[<|](\w+)$/.exec(descr)?.[1] ?? ""];
  if (typeof dtype === "string") return dtype;
  throw invalidInput(
    `its type is ${descr ? quote(descr) : "not a simple one"}, but only little-endian numbers ` +
      "and booleans are read. Give text as JSON",
  );
}

/** npyjs sees only the header, since it would copy the values, and some of them into an Array. */
function readHeader(file: Uint8Array) {
  if (!isNpy(file))
    throw invalidInput(`it is ${wrongKind(file, "a .npy file") ?? "not a .npy file"}`);
  const end = file.subarray(0, MAX_HEADER_BYTES).indexOf(NEWLINE, HEADER_START) + 1;
  if (end === 0) throw invalidInput("its header has no end");
  const header = new Uint8Array(file.subarray(0, end));
  const dtype = dtypeOf(textOf(header));
  const { shape, fortranOrder } = readArgument("its header", () => parse(header.buffer));
  if (shape.length > NUMPY_MAX_RANK || !shape.every((dim) => Number.isInteger(dim) && dim >= 0)) {
    throw invalidInput(`its header has no valid shape, but ${quote(String(shape))}`);
  }
  return { dtype, shape, fortranOrder, body: file.subarray(end) };
}

/** Its values may view `file`. Errors speak of the file as "it". */
export function parseNpy(file: Uint8Array): Required<StoredArray> {
  const { dtype, shape, fortranOrder, body } = readHeader(file);
  const { array, parts = 1 } = ENCODINGS[dtype]!;
  if (body.length > MAX_TENSOR_SIZE) {
    throw overLimit(`it has ${body.length} bytes of values; the most is ${MAX_TENSOR_SIZE}`);
  }
  const length = body.length / array.BYTES_PER_ELEMENT;
  if (length !== countOf(shape) * parts) {
    const count = Math.floor(length / parts);
    throw invalidInput(`its header says [${String(shape)}], but it has ${count} values`);
  }
  const aligned = body.byteOffset % array.BYTES_PER_ELEMENT ? new Uint8Array(body) : body;
  const stored = new array(aligned.buffer, aligned.byteOffset, length);
  const values = fortranOrder ? toRowMajor(stored, shape, parts) : stored;
  return { dtype, shape, values, hasFloats: dtype.startsWith("float") };
}

/** NumPy lacks bfloat16 and the integers below a byte, so they become the next wider type. */
export function writeNpy(tensor: Tensor): Uint8Array<ArrayBuffer> {
  if (!ArrayBuffer.isView(tensor?.data)) {
    throw invalidInput(
      `A .npy file holds a tensor of numbers, not ${tensor?.dtype ?? kindOf(tensor)}`,
    );
  }
  const dtype = Object.keys(DTYPES).find((code) => DTYPES[code] === tensor.dtype) as NpyType;
  const data = tensor.dtype === "bfloat16" ? realsOf(tensor, undefined, Float32Array) : tensor.data;
  return new Uint8Array(dump(data, [...tensor.shape], { dtype }));
}
