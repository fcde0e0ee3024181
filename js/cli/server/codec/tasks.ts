// The work that grows with a tensor. The main thread does it for small ones, and a thread for the rest.
import { invalidInput, quote } from "../../../errors.js";
import type { NumericData } from "../../../tensors/dtypes.js";
import { decodeIfText } from "../../../tensors/packing.js";
import type { DType, Tensor } from "../../../types.js";
import { splitStrings } from "../../../worker/packed-strings.js";
import { type Scalar, scalarsOf, toJsonList } from "../../json.js";
import { stringsToBinary } from "./binary.js";
import { decodeRequest } from "./request.js";

const encoder = new TextEncoder();

function printNumbers(data: NumericData, dtype: DType): Uint8Array {
  return encoder.encode(toJsonList(scalarsOf({ dtype, data } as Tensor) as Scalar[]));
}

function encodeStrings(packed: Uint8Array, name: string, isBinary: boolean): Uint8Array {
  const strings = splitStrings(packed);
  if (isBinary) return stringsToBinary(strings);
  const texts = strings.map(decodeIfText);
  if (texts.every((text) => typeof text === "string")) return encoder.encode(toJsonList(texts));
  throw invalidInput(`Output ${quote(name)} is not UTF-8, so ask for it with binary_data`);
}

/** Each takes an array first. A thread is given that array's memory, and the caller loses it. */
export const TASKS = { decodeRequest, printNumbers, encodeStrings };

export type Tasks = typeof TASKS;

export interface TaskMessage {
  name: keyof Tasks;
  args: [ArrayBufferView, ...unknown[]];
}
