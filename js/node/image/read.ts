// JPEG and PNG files become upright pixels.
import { readFile } from "node:fs/promises";
import { types } from "node:util";
import exifr from "exifr";
import { ignore } from "../../abort.js";
import { FlatrunError, invalidInput, kindOf, quote, wrapError } from "../../errors.js";
import { isLocation } from "../../source.js";
import type { Pixels } from "../../types.js";
import type { RgbaImage } from "../types.js";
import { decodeJpeg } from "./jpeg.js";
import { turnUpright } from "./orientation.js";
import { decodePng } from "./png.js";

const FORMATS = [
  { magic: "\xff\xd8\xff", decode: decodeJpeg },
  { magic: "\x89PNG", decode: decodePng },
];

const formatOf = (file: Buffer) =>
  FORMATS.find(({ magic }) => file.toString("latin1", 0, magic.length) === magic);

export const isImage = (file: Buffer): boolean => formatOf(file) !== undefined;

/** Its errors speak of the file as "it". */
export async function decodeImage(file: Buffer): Promise<RgbaImage> {
  const format = formatOf(file);
  if (!format) throw invalidInput("it is not a JPEG or a PNG");
  let stored: Pixels;
  try {
    stored = format.decode(file);
  } catch (error) {
    throw wrapError("invalid_input", "it is damaged or cut short", error);
  }
  // Viewers show a picture as it is stored if its EXIF data is damaged.
  return turnUpright(stored, await exifr.orientation(file).catch(ignore));
}

/** Decodes a JPEG or a PNG, and turns it as its EXIF data says. */
export async function readImage(
  source: string | URL | ArrayBuffer | ArrayBufferView,
): Promise<RgbaImage> {
  let name = "the image";
  let file: Buffer;
  if (ArrayBuffer.isView(source)) {
    file = Buffer.from(source.buffer, source.byteOffset, source.byteLength);
  } else if (types.isAnyArrayBuffer(source)) {
    file = Buffer.from(source);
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
