// Tensors as the binary tensor extension lays them out: little-endian, row-major, no padding.
import { ENCODINGS } from "../../../tensors/dtypes.js";
import { mismatch } from "../../../tensors/values.js";
import type { TensorData, TensorInfo } from "../../../types.js";
import { checkLimit, MAX_STRINGS } from "../../limits.js";
import { allocate } from "../memory.js";

/** Gives the length of the JSON, where binary data follows it. */
export const HEADER_LENGTH = "Inference-Header-Content-Length";

/** Each string follows its length, a uint32. */
const LENGTH_BYTES = 4;

/** Moves the bytes from `start` back over the JSON, to where any typed array can view them. */
export function alignedTail(body: Buffer, start: number): Buffer {
  const shift = (body.byteOffset + start) % Float64Array.BYTES_PER_ELEMENT;
  return body.copyWithin(start - shift, start).subarray(start - shift, body.length - shift);
}

function readStrings(bytes: Buffer, info: TensorInfo): Uint8Array[] {
  const strings = [];
  for (let at = 0; at < bytes.length;) {
    const start = at + LENGTH_BYTES;
    at = start <= bytes.length ? start + bytes.readUInt32LE(at) : Infinity;
    if (at > bytes.length)
      throw mismatch(info, `its binary data ends in element ${strings.length}`);
    checkLimit(strings.push(bytes.subarray(start, at)), MAX_STRINGS, "strings or more");
  }
  return strings;
}

export function fromBinary(bytes: Buffer, info: TensorInfo): TensorData {
  const array = ENCODINGS[info.dtype]?.array;
  if (!array) return readStrings(bytes, info);
  const size = array.BYTES_PER_ELEMENT;
  if (bytes.length % size !== 0) {
    throw mismatch(info, `its binary_data_size, ${bytes.length}, is not a multiple of ${size}`);
  }
  const aligned = bytes.byteOffset % size === 0 ? bytes : allocate(bytes.length);
  if (aligned !== bytes) aligned.set(bytes);
  return new array(aligned.buffer, aligned.byteOffset, bytes.length / size);
}

export function stringsToBinary(strings: readonly Uint8Array[]): Buffer {
  const size = strings.reduce((sum, { length }) => sum + LENGTH_BYTES + length, 0);
  const binary = allocate(size);
  let at = 0;
  for (const bytes of strings) {
    at = binary.writeUInt32LE(bytes.length, at);
    binary.set(bytes, at);
    at += bytes.length;
  }
  return binary;
}
