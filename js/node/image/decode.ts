// JPEG, PNG and WebP files become upright pixels. Errors speak of the file as "it".
import type { default as Decoder, Sharp, SharpOptions } from "sharp";
import { ignore } from "../../abort.js";
import { FlatrunError, invalidInput, messageOf, overLimit, wrapError } from "../../errors.js";
import { wrongKind } from "../../file-kind.js";
import { isAlphaZero } from "../../helpers/pixels.js";
import type { RgbaImage } from "../types.js";
import { isCutAndPadded } from "./padding.js";

const MAX_MEGAPIXELS = 128;
const MAX_SIDE = 1_000_000;
/** A block of 8 x 8 pixels takes a bit of the file at least. */
const MAX_JPEG_PIXELS_PER_BYTE = 8 * 64;

/** sharp reads more formats, SVG among them, but each is more code that a stranger's file reaches. */
const MAGIC = /^(\xff\xd8\xff|\x89PNG|RIFF.{4}WEBP)/s;

/** The warnings after which libjpeg makes up pixels. Its others, such as of padding, do no harm. */
const LOST_PIXELS = /premature end|bad \w+ code|instead of RST|inconsistent progression/i;

type Open = (failOn: SharpOptions["failOn"]) => Sharp;

export const isImage = (file: Buffer): boolean => MAGIC.test(file.toString("latin1", 0, 12));

function checkSize(width: number, height: number): void {
  if (width * height === 0) throw invalidInput("it has no pixels");
  if (width * height > MAX_MEGAPIXELS * 1e6) {
    throw overLimit(`it has over ${MAX_MEGAPIXELS} million pixels`);
  }
  if (Math.max(width, height) > MAX_SIDE) {
    throw overLimit(`it has a side of over ${MAX_SIDE} pixels`);
  }
}

async function checkHeader(file: Buffer, open: Open): Promise<void> {
  // libpng calls a header damaged if its size is past libpng's own limit.
  if (file.toString("latin1", 12, 16) === "IHDR" && file.length >= 24) {
    checkSize(file.readUInt32BE(16), file.readUInt32BE(20));
  }
  const { format, width, height } = await open("error").metadata();
  checkSize(width, height);
  if (format === "jpeg" && width * height > MAX_JPEG_PIXELS_PER_BYTE * file.length) {
    throw new Error("it has too little data for its size");
  }
}

async function pixelsOf(image: Sharp): Promise<RgbaImage> {
  const rgba = image.autoOrient().toColourspace("srgb").ensureAlpha().raw();
  const { data: bytes, info } = await rgba.toBuffer({ resolveWithObject: true });
  // A copy, since sharp's own memory cannot be transferred to a worker.
  const data = new Uint8ClampedArray(bytes);
  const { width, height } = info;
  return { data, width, height, ...(isAlphaZero(data) && { hasAlpha: true }) };
}

/** It is native code, which a program that reads no picture need not load. */
function loadSharp(): typeof Decoder {
  try {
    // Jest has no `import()` unless a flag allows it.
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    return require("sharp") as typeof Decoder;
  } catch (error) {
    throw wrapError("backend", "the package sharp, which decodes it, did not load", error);
  }
}

async function decode(file: Buffer): Promise<RgbaImage> {
  const sharp = loadSharp();
  const open: Open = (failOn) => sharp(file, { failOn, limitInputPixels: false });
  try {
    await checkHeader(file, open);
    const isWhole = (jpeg: Buffer): Promise<boolean> =>
      sharp(jpeg, { limitInputPixels: false })
        .raw()
        .toBuffer()
        .then(
          () => true,
          (error) => !LOST_PIXELS.test(messageOf(error)),
        );
    if (file[0] === 0xff && (await isCutAndPadded(file, isWhole))) {
      throw new Error("its last part is only padding");
    }
    return await pixelsOf(open("warning")).catch((error: unknown) => {
      if (LOST_PIXELS.test(messageOf(error))) throw error;
      return pixelsOf(open("error"));
    });
  } catch (cause) {
    if (cause instanceof FlatrunError) throw cause;
    const problem = messageOf(cause).trim().split("\n").at(-1);
    throw new FlatrunError("invalid_input", `it is damaged or cut short: ${problem}`, { cause });
  }
}

let lastDecode: Promise<void> = Promise.resolve();

/** Files take turns, because libvips has one buffer for the messages of all its threads. */
export async function decodeImage(file: Buffer): Promise<RgbaImage> {
  const wanted = "a JPEG, PNG or WebP picture";
  if (!isImage(file)) throw invalidInput(`it is ${wrongKind(file, wanted) ?? `not ${wanted}`}`);
  const decoding = lastDecode.then(() => decode(file));
  lastDecode = decoding.then(ignore, ignore);
  return decoding;
}
