// Parses the data that `scanRequest` has found, a slice at a time, into the array of its type.
import { FlatrunError } from "../../../errors.js";
import { pagedArray } from "../../../platform/pages.js";
import { ENCODINGS } from "../../../tensors/dtypes.js";
import { encodeValues, mismatch } from "../../../tensors/values.js";
import type { TensorData, TensorInfo } from "../../../types.js";
import { fromJsonValues, parseJson } from "../../json.js";
import { checkLimit, MAX_STRINGS } from "../../limits.js";
import type { DataArray } from "./scan.js";

const [OPEN, CLOSE] = Buffer.from("[]");
/** "-Infinity", with every letter escaped. */
const LONGEST_NUMBER_IN_QUOTES = 56;

/** An error counts elements from the start of its slice, and a client from the start of the data. */
function countedFrom(first: number, error: unknown): unknown {
  if (!(error instanceof FlatrunError)) return error;
  const recount = (_: string, index: string): string => `but element ${first + Number(index)}`;
  return new FlatrunError(error.code, error.message.replace(/but element (\d+)/, recount));
}

export function parseValues(text: Buffer, array: DataArray, info: TensorInfo): TensorData {
  const { count, cuts, longestString } = array;
  const encoding = ENCODINGS[info.dtype];
  if (!encoding) checkLimit(count, MAX_STRINGS, "strings");
  else if (longestString > LONGEST_NUMBER_IN_QUOTES) throw mismatch(info, "its data has a string");
  const numbers = encoding && pagedArray(encoding.array, count);
  const strings: Uint8Array[][] = [];
  const rounds = info.dtype !== "int64" && info.dtype !== "uint64";

  for (let slice = 1, filled = 0; filled < count; slice++) {
    const [start, end] = [cuts[slice - 1], cuts[slice]];
    [text[start], text[end]] = [OPEN, CLOSE];
    try {
      const what = `The data from byte ${start}`;
      const values = parseJson(text.subarray(start, end + 1), what, { rounds }) as unknown[];
      const encoded = encodeValues(fromJsonValues(values, info), undefined, info);
      if (numbers) numbers.set(encoded as never, filled);
      else strings.push(encoded as Uint8Array[]);
      filled += values.length;
    } catch (error) {
      throw countedFrom(filled, error);
    }
  }
  return numbers ?? strings.flat();
}
