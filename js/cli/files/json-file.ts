// The forms of a JSON file of tensors: nested arrays, { data, shape }, or a record of either.
import { invalidInput, kindOf, quote } from "../../errors.js";
import { flatten } from "../json.js";
import type { StoredArray } from "./stored.js";

const isObject = (json: unknown): json is Record<string, unknown> => kindOf(json) === "Object";

/** Whether it gives tensors by name. Of the keys of one tensor, only `data` might be a name too. */
export const isRecord = (
  json: unknown,
  names: readonly string[],
): json is Record<string, unknown> =>
  isObject(json) && (!("data" in json) || Object.keys(json).every((key) => names.includes(key)));

export function arrayOf(json: unknown, name: string): StoredArray {
  const what = `the value for ${quote(name)}`;
  if (!isObject(json)) return flatten(json, what);
  if (!("data" in json)) throw invalidInput(`${what} is neither an array nor { "data": [...] }`);
  const nested = flatten(json.data, what);
  const { shape = nested.shape } = json;
  if (
    !Array.isArray(shape) ||
    (nested.shape.length > 1 && String(shape) !== String(nested.shape))
  ) {
    throw invalidInput(`the shape of ${what} is not that of its data, [${String(nested.shape)}]`);
  }
  return { shape: shape as number[], values: nested.values };
}
