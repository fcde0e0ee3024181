// Values pass through JavaScript Arrays here, and one that is too long would end the process.
import { FlatrunError } from "../errors.js";

export const MAX_ARRAY_VALUES = 2 ** 26;
export const MAX_JSON_BYTES = 2 ** 27;
/** So that their text fits in one string. */
export const MAX_JSON_OUTPUT_VALUES = 2 ** 24;

/** `what` is a plural, such as "bytes of JSON". */
export function checkLimit(count: number, most: number, what: string): void {
  if (count > most) throw new FlatrunError("limit", `${count} ${what}; the most is ${most}`);
}
