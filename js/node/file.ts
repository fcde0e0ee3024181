import { readFile } from "node:fs/promises";
import { types } from "node:util";
import { FlatrunError, invalidInput, kindOf, quote, readArgument, wrapError } from "../errors.js";
import { isLocation } from "../source.js";
import type { FileSource } from "./types.js";

/** Gives a file's bytes to `decode`, whose errors speak of the file as "it". `noun` is what it holds. */
export async function decodeFile<T>(
  source: FileSource,
  noun: string,
  decode: (file: Buffer) => T | Promise<T>,
): Promise<T> {
  const name = isLocation(source) ? quote(String(source)) : `the ${noun}`;
  // The caller may refill its buffer while the file is decoded.
  const copyOf = (buffer: ArrayBufferLike, start?: number, length?: number): Buffer =>
    readArgument(name, () => Buffer.from(new Uint8Array(buffer, start, length)));
  let file: Buffer;
  if (ArrayBuffer.isView(source)) {
    file = copyOf(source.buffer, source.byteOffset, source.byteLength);
  } else if (types.isAnyArrayBuffer(source)) {
    file = copyOf(source);
  } else if (isLocation(source)) {
    file = await readFile(source).catch((error: unknown) => {
      throw wrapError("fetch", `Could not read ${name}`, error);
    });
  } else {
    throw invalidInput(`The ${noun} must be a path, a file URL or bytes, not ${kindOf(source)}`);
  }
  try {
    return await decode(file);
  } catch (error) {
    const { code, message, cause } = error as FlatrunError;
    throw new FlatrunError(code, `Could not read ${name}: ${message}`, { cause });
  }
}
