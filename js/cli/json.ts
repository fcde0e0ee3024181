// Tensors in JSON, for files and for HTTP: with all 64 bits of an integer, and with NaN.
import { isSafeNumber, parse, stringify } from "lossless-json";
import { invalidInput, wrapError } from "../errors.js";
import { ENCODINGS, MAX_RANK } from "../tensors/dtypes.js";
import { fromHalfBits } from "../tensors/half.js";
import { encodeValues } from "../tensors/values.js";
import type { Tensor, TensorInfo, Values } from "../types.js";
import { checkLimit, MAX_JSON_BYTES, MAX_JSON_OUTPUT_VALUES, MAX_STRINGS } from "./limits.js";

export type Scalar = number | bigint | boolean | string;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Below 16 digits, a double holds every integer, and the engine's own parser is much faster. */
const LONG_INTEGER = /[^.\d]\d{16}/;

/** JSON has no numbers for these, so they are strings, as in Protocol Buffers' JSON. */
const NOT_FINITE = ["NaN", "Infinity", "-Infinity"];

/** Python writes them without quotes. A string is matched whole, so that its text is left alone. */
function quoteNotFinite(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"?|(NaN|-?Infinity)/gs;
  return text.replace(tokens, (token, bare?: string) => (bare ? `"${bare}"` : token));
}

const exactNumber = (text: string): number | bigint =>
  /^-?\d{1,20}$/.test(text) && !isSafeNumber(text) ? BigInt(text) : Number(text);

const FLOAT = /\d[.eE]/;

/** A whole number that is written as a float, such as 1.0 or 1e2. */
export class WholeFloat {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }
}

function markedNumber(text: string): number | bigint | WholeFloat {
  const value = exactNumber(text);
  return Number.isInteger(value) && FLOAT.test(text) ? new WholeFloat(Number(value)) : value;
}

/**
 * `what` is the subject of the error's message. With `marksFloats`, 1.0 is a WholeFloat. With
 * `rounds`, a long integer is the nearest double.
 */
export function parseJson(
  bytes: Uint8Array,
  what: string,
  { marksFloats = false, rounds = false } = {},
): unknown {
  checkLimit(bytes.length, MAX_JSON_BYTES, "bytes of JSON");
  try {
    const text = quoteNotFinite(utf8.decode(bytes));
    if (marksFloats && FLOAT.test(text)) return parse(text, null, markedNumber);
    return !rounds && LONG_INTEGER.test(text) ? parse(text, null, exactNumber) : JSON.parse(text);
  } catch (error) {
    throw wrapError("invalid_input", `${what} is not JSON in UTF-8`, error);
  }
}

const nameNotFinite = (_: string, value: unknown): unknown =>
  typeof value === "number" && !Number.isFinite(value) ? String(value) : value;

export const toJson = (value: unknown): string => stringify(value, nameNotFinite)!;

/** As `toJson`, less the brackets, by the engine's own printer, which is much faster. */
export function toJsonList(values: readonly Scalar[]): string {
  if (typeof values[0] === "bigint") return values.join();
  return JSON.stringify(values.map((value) => nameNotFinite("", value))).slice(1, -1);
}

/** The values of nested arrays, in row-major order. */
export function flatten(nested: unknown, what: string): { shape: number[]; values: unknown[] } {
  const shape: number[] = [];
  for (let first = nested; Array.isArray(first); first = first[0]) {
    // A complex number's two parts are one more level.
    if (shape.push(first.length) > MAX_RANK + 1) throw invalidInput(`${what} is nested too deeply`);
  }
  const values: unknown[] = [];
  const visit = (item: unknown, axis: number): void => {
    if ((Array.isArray(item) ? item.length : undefined) !== shape[axis]) {
      throw invalidInput(`${what} has rows of different lengths, after ${values.length} values`);
    }
    if (axis === shape.length) values.push(item);
    else for (const inner of item as unknown[]) visit(inner, axis + 1);
  };
  visit(nested, 0);
  return { shape, values };
}

/** Undoes what JSON does to floats. A value of the wrong kind is left for `run` to refuse. */
export function fromJsonValues(values: unknown[], info: TensorInfo): Values {
  if (info.dtype === "string") checkLimit(values.length, MAX_STRINGS, "strings");
  const encoding = ENCODINGS[info.dtype];
  if (!encoding || encoding.range) return values as Values;
  const isDisguised = (value: unknown): boolean =>
    typeof value === "bigint" || NOT_FINITE.includes(value as string);
  const numbers = values.map((value) => (isDisguised(value) ? Number(value) : value));
  // A complex input only takes the array of its parts.
  const dtype = info.dtype === "complex64" ? "float32" : "float64";
  return (encoding.parts ? encodeValues(numbers, dtype, { ...info, dtype }) : numbers) as Values;
}

/** What each element stands for. Bytes that are not UTF-8 stay bytes. */
export function scalarsOf({ dtype, data }: Tensor): (Scalar | Uint8Array)[] {
  checkLimit(data.length, MAX_JSON_OUTPUT_VALUES, "values are too many for JSON, so use binary");
  const fractionBits = ENCODINGS[dtype]?.fractionBits;
  if (fractionBits)
    return Array.from(data as Uint16Array, (bits) => fromHalfBits(bits, fractionBits));
  return dtype === "bool" ? Array.from(data, Boolean) : Array.from<Scalar | Uint8Array>(data);
}
