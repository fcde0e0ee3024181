// JPEG and PNG files become upright pixels.
import { readFile } from "node:fs/promises";
import { types } from "node:util";
import exifr from "exifr";
import { decode as decodeJpeg } from "jpeg-js";
import { PNG } from "pngjs";
import { ignore } from "../abort.js";
import { FlatrunError, invalidInput, kindOf, messageOf, quote, wrapError } from "../errors.js";
import type { Pixels } from "../types.js";
import { turnUpright } from "./orientation.js";
import type { RgbaImage } from "./types.js";

const MAX_MEGAPIXELS = 128;
const TOO_LARGE = `it has over ${MAX_MEGAPIXELS} million pixels`;
const PNG_WIDTH_AT = 16;
const PNG_END = Buffer.from("IEND\xae\x42\x60\x82", "latin1");
/** Adobe's segment, when its last byte says that the colours are not YCbCr. */
const UNTRANSFORMED = /\xff\xee\0.Adobe.{6}\0/s;

function readJpeg(file: Buffer): Pixels {
  try {
    const limits = { maxResolutionInMP: MAX_MEGAPIXELS, maxMemoryUsageInMB: Infinity };
    const colorTransform = UNTRANSFORMED.test(file.toString("latin1")) ? false : undefined;
    return decodeJpeg(file, { useTArray: true, colorTransform, ...limits });
  } catch (error) {
    throw messageOf(error).startsWith("maxResolution")
      ? new FlatrunError("limit", TOO_LARGE)
      : error;
  }
}

function readPng(file: Buffer): Pixels {
  const pixels = file.readUInt32BE(PNG_WIDTH_AT) * file.readUInt32BE(PNG_WIDTH_AT + 4);
  if (pixels > MAX_MEGAPIXELS * 1e6) throw new FlatrunError("limit", TOO_LARGE);
  // Phones append their own data to a screenshot.
  const end = file.indexOf(PNG_END);
  return PNG.sync.read(end < 0 ? file : file.subarray(0, end + PNG_END.length));
}

const FORMATS = [
  { magic: "\xff\xd8\xff", read: readJpeg },
  { magic: "\x89PNG", read: readPng },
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
    stored = format.read(file);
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
  } else if (["String", "URL"].includes(kindOf(source))) {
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
