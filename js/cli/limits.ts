import { overLimit } from "../errors.js";

/** Values pass through JavaScript Arrays here, and one that is too long would end the process. */
export const MAX_ARRAY_VALUES = 2 ** 26;
/** In one input. Each is an object of its own, on every thread that it passes. */
export const MAX_STRINGS = 2 ** 18;
export const MAX_JSON_BYTES = 2 ** 27;
/** So that their text fits in one string. */
export const MAX_JSON_OUTPUT_VALUES = 2 ** 24;
/** Of a request's JSON, less its tensors' data and its white space. */
export const MAX_ENVELOPE_BYTES = 2 ** 20;

/** `what` is a plural, such as "bytes of JSON". */
export function checkLimit(count: number, most: number, what: string): void {
  if (count > most) throw overLimit(`${count} ${what}; the most is ${most}`);
}
