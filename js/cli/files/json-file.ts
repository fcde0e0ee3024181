// The forms of a JSON file of tensors: nested arrays, { data, shape }, or a record of either.
import { invalidInput, kindOf, quote } from "../../errors.js";
import { wrongKind } from "../../file-kind.js";
import { isQuantized, type StoredArray, type ValueKind } from "../../files/stored.js";
import type { TensorInfo } from "../../types.js";
import { flatten, fromJsonValues, parseJson, WholeFloat } from "../json.js";

const STARTS_AS_JSON = /^\s*[[{]/;

const isObject = (json: unknown): json is Record<string, unknown> =>
  kindOf(json) === "Object" && !(json instanceof WholeFloat);

const unmarked = (value: unknown): unknown => (value instanceof WholeFloat ? value.value : value);

/** Parses a file that is meant for some of `infos`. `others` is what else it could have been. */
export function readJson(
  file: Buffer,
  others: string,
  infos: readonly TensorInfo[],
  kind: ValueKind,
): unknown {
  try {
    // Telling 1.0 from 1 takes a slower parser, and matters only where it could mean two things.
    const marksFloats = !kind && infos.some(isQuantized);
    return parseJson(file, `it is not ${others}, and`, { marksFloats });
  } catch (error) {
    const mistake = !STARTS_AS_JSON.test(file.toString("utf8", 0, 512)) && wrongKind(file, others);
    throw mistake ? invalidInput(`it is ${mistake}`) : error;
  }
}

/** Whether it gives tensors by name. Of the keys of one tensor, only `data` might be a name too. */
export const isRecord = (
  json: unknown,
  names: readonly string[],
): json is Record<string, unknown> =>
  isObject(json) && (!("data" in json) || Object.keys(json).every((key) => names.includes(key)));

/** People write booleans as 0 and 1. */
const asBoolean = (value: unknown): unknown => (value === 0 || value === 1 ? value === 1 : value);

function nestedArray(json: unknown, info: TensorInfo, what: string): StoredArray {
  const { shape, values } = flatten(json, what);
  const isFloat = (value: unknown): boolean =>
    value instanceof WholeFloat || (typeof value === "number" && !Number.isInteger(value));
  const plain = values.map(unmarked);
  const elements = fromJsonValues(info.dtype === "bool" ? plain.map(asBoolean) : plain, info);
  return { shape, values: elements, hasFloats: values.some(isFloat) };
}

export function arrayOf(json: unknown, info: TensorInfo): StoredArray {
  const what = `the value for ${quote(info.name)}`;
  if (!isObject(json)) return nestedArray(json, info, what);
  if (!("data" in json)) throw invalidInput(`${what} is neither an array nor { "data": [...] }`);
  const nested = nestedArray(json.data, info, what);
  const { shape: given = nested.shape, dtype } = json;
  const shape = Array.isArray(given) && (given.map(unmarked) as number[]);
  if (!shape || (nested.shape.length > 1 && String(shape) !== String(nested.shape))) {
    throw invalidInput(`the shape of ${what} is not that of its data, [${String(nested.shape)}]`);
  }
  // `run --output` writes the float 1.0 as 1, and says its type beside it.
  const saysFloat = typeof dtype === "string" && dtype.includes("float");
  return { ...nested, shape, hasFloats: nested.hasFloats || saysFloat };
}
