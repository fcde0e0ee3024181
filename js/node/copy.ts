import { types } from "node:util";
import { kindOf } from "../errors.js";

/** A record of tensors whose data is an Array of byte strings. */
const MAX_INPUT_DEPTH = 4;
/** A class may have these as getters. */
const TENSOR_KEYS = ["data", "shape", "dtype"];

/** A copy whose buffers may be moved to a worker. What is no input stays, for the model to refuse. */
export function copyOf(input: unknown, depth = MAX_INPUT_DEPTH): unknown {
  if (typeof input !== "object" || input === null || depth === 0) return input;
  if (Array.isArray(input)) return input.map((item) => copyOf(item, depth - 1));
  // A Buffer's own `slice` makes no copy.
  if (types.isTypedArray(input)) return Uint8Array.prototype.slice.call(input);
  if (kindOf(input) !== "Object" && !("data" in input)) return input;
  const keys = new Set([...Object.keys(input), ...TENSOR_KEYS.filter((key) => key in input)]);
  return Object.fromEntries(
    [...keys].map((key) => [key, copyOf(Reflect.get(input, key), depth - 1)]),
  );
}
