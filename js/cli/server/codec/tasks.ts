// The work that grows with a tensor. The main thread does it for small ones, and a thread for the rest.
import { invalidInput, quote } from "../../../errors.js";
import { splitStrings } from "../../../node/packed-strings.js";
import type { NumericData } from "../../../tensors/dtypes.js";
import { decodeIfText } from "../../../tensors/packing.js";
import type { DType, Tensor } from "../../../types.js";
import { type Scalar, scalarsOf, toJsonList } from "../../json.js";
import { allocate } from "../memory.js";
import { stringsToBinary } from "./binary.js";
import { decodeRequest } from "./request.js";

function utf8Of(text: string): Uint8Array {
  const bytes = allocate(Buffer.byteLength(text));
  bytes.write(text);
  return bytes;
}

function printNumbers(data: NumericData, dtype: DType): Uint8Array {
  return utf8Of(toJsonList(scalarsOf({ dtype, data } as Tensor) as Scalar[]));
}

function encodeStrings(packed: Uint8Array, name: string, isBinary: boolean): Uint8Array {
  const strings = splitStrings(packed);
  if (isBinary) return stringsToBinary(strings);
  const texts = strings.map(decodeIfText);
  if (texts.every((text) => typeof text === "string")) return utf8Of(toJsonList(texts));
  throw invalidInput(`Output ${quote(name)} is not UTF-8, so ask for it with binary_data`);
}

/** Each takes an array first. A thread is given that array's memory, and the caller loses it. */
export const TASKS = { decodeRequest, printNumbers, encodeStrings };

export type Tasks = typeof TASKS;

export interface TaskMessage {
  name: keyof Tasks;
  args: [ArrayBufferView, ...unknown[]];
}
