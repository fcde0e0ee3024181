import { readFile } from "node:fs/promises";
import { types } from "node:util";
import {
  FlatrunError,
  invalidInput,
  kindOf,
  quote,
  readArgument,
  wrapError,
} from "../../errors.js";
import { isLocation } from "../../source.js";
import type { RgbaImage } from "../types.js";
import { decodeImage } from "./decode.js";

/** The caller may refill its buffer while the picture is decoded. */
const copyOf = (buffer: ArrayBufferLike, start?: number, length?: number): Buffer =>
  readArgument("the image", () => Buffer.from(new Uint8Array(buffer, start, length)));

/** Decodes a JPEG, a PNG or a WebP, and turns it as its EXIF data says. */
export async function readImage(
  source: string | URL | ArrayBuffer | ArrayBufferView,
): Promise<RgbaImage> {
  let name = "the image";
  let file: Buffer;
  if (ArrayBuffer.isView(source)) {
    file = copyOf(source.buffer, source.byteOffset, source.byteLength);
  } else if (types.isAnyArrayBuffer(source)) {
    file = copyOf(source);
  } else if (isLocation(source)) {
    name = quote(String(source));
    file = await readFile(source).catch((error: unknown) => {
      throw wrapError("fetch", `Could not read ${name}`, error);
    });
  } else {
    throw invalidInput(`An image is a path, a file URL or bytes, not ${kindOf(source)}`);
  }
  return decodeImage(file).catch(({ code, message, cause }: FlatrunError) => {
    throw new FlatrunError(code, `Could not read ${name}: ${message}`, { cause });
  });
}
