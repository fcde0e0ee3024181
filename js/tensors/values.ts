// Turns the values that a caller gives into the array of a dtype, with nothing lost on the way.
import { type ErrorCode, FlatrunError, kindOf, quote } from "../errors.js";
import type { DType, TensorInfo } from "../types.js";
import {
  type Encoding,
  ENCODINGS,
  MAX_STRINGS,
  MAX_TENSOR_SIZE,
  type NumericData,
} from "./dtypes.js";
import { toHalfBits } from "./half.js";

export function mismatch(
  info: TensorInfo,
  problem: string,
  code: ErrorCode = "invalid_input",
): FlatrunError {
  const shape = info.unknownRank ? "" : `[${String(info.shape)}]`;
  return new FlatrunError(code, `${quote(info.name)} is ${info.dtype}${shape}, but ${problem}`);
}

export function checkSize(info: TensorInfo, size: number, most: number, unit: string): void {
  if (size > most) throw mismatch(info, `has ${size} ${unit}; the most is ${most}`, "limit");
}

function badElement(info: TensorInfo, index: number, value: unknown, wanted: string): FlatrunError {
  const shown = ["number", "bigint"].includes(typeof value) ? String(value) : kindOf(value);
  return mismatch(info, `element ${index} is ${shown}, not ${wanted}`);
}

function encodeStrings(values: readonly unknown[], info: TensorInfo): Uint8Array[] {
  checkSize(info, values.length, MAX_STRINGS, "strings");
  // Before any is copied, since an Array may hold one long string many times.
  const size = values.reduce<number>((sum, value) => sum + Number((value as string)?.length), 0);
  checkSize(info, size, MAX_TENSOR_SIZE, "characters");
  const encoder = new TextEncoder();
  return Array.from(values, (value, index) => {
    if (kindOf(value) === "Uint8Array") return value as Uint8Array;
    // Half of a surrogate pair has no UTF-8.
    if (typeof value === "string" && !/\p{Cs}/u.test(value)) return encoder.encode(value);
    throw badElement(info, index, value, "a well-formed string or a Uint8Array");
  });
}

/** Refuses a value that the type cannot hold. */
export function convert(
  values: ArrayLike<unknown>,
  info: TensorInfo,
  encoding: Encoding,
): NumericData {
  const { array, range, fractionBits } = encoding;
  const isBig = range && array.BYTES_PER_ELEMENT === 8;
  const takesBigints = isBig || !Array.isArray(values);
  const takesBooleans = info.dtype === "bool" && Array.isArray(values);
  const { length } = values;
  checkSize(info, length, MAX_TENSOR_SIZE, "values");
  const data = new array(length);
  for (let i = 0; i < length; i++) {
    const value = values[i] as number;
    if (takesBooleans) {
      if (typeof value !== "boolean") throw badElement(info, i, value, "a boolean");
    } else if (range) {
      const isWhole = Number.isInteger(value) || (takesBigints && typeof value === "bigint");
      if (!isWhole || value < range[0] || value >= range[1]) {
        const wanted = `a whole number from ${BigInt(range[0])} to ${BigInt(range[1]) - 1n}`;
        throw badElement(info, i, value, wanted);
      }
    } else if (typeof value !== "number" && !(takesBigints && typeof value === "bigint")) {
      throw badElement(info, i, value, "a number");
    }
    data[i] = isBig
      ? BigInt(value)
      : fractionBits
        ? toHalfBits(Number(value), fractionBits)
        : Number(value);
  }
  return data;
}

/** The result may be `values` itself. `dtype` is what the caller says that they are. */
export function encodeValues(
  values: unknown,
  dtype: DType | undefined,
  info: TensorInfo,
): NumericData | Uint8Array[] {
  const encoding = ENCODINGS[info.dtype];
  const kind = kindOf(values);
  const standsFor = encoding?.alsoTakes?.[kind];
  if (dtype !== undefined && dtype !== info.dtype && dtype !== standsFor) {
    throw mismatch(info, `was given ${dtype}`);
  }
  if (!encoding) {
    if (info.dtype !== "string") throw mismatch(info, "no array holds that type", "unsupported");
    if (Array.isArray(values)) return encodeStrings(values, info);
    throw mismatch(info, `was given ${kind}; it takes an Array of strings`);
  }
  if (kind === encoding.array.name || standsFor === "uint8") {
    // The array of these dtypes can hold more than they can.
    const isNarrow = encoding.packedBits || info.dtype === "bool";
    return isNarrow ? convert(values as NumericData, info, encoding) : (values as NumericData);
  }
  if (standsFor || (Array.isArray(values) && !encoding.parts)) {
    return convert(values as ArrayLike<unknown>, info, encoding);
  }
  throw mismatch(info, `was given ${kind}; it takes ${encoding.array.name}`);
}
