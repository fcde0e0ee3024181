import { decode } from "jpeg-js";
import { messageOf } from "../../errors.js";
import type { Pixels } from "../../types.js";
import { checkSize, MAX_MEGAPIXELS, tooManyPixels } from "./limits.js";

/** Adobe's segment, when its last byte says that the colours are not YCbCr. */
const UNTRANSFORMED = /\xff\xee\0.Adobe.{6}\0/s;

/** A block of 8 x 8 samples takes a bit of the file at least, and under 1 KB in the decoder. */
const MAX_MB_PER_BYTE = 8 / 1024;
/** Enough for a picture at the limit in CMYK, which takes 28 bytes a pixel. */
const MAX_MB = 28 * MAX_MEGAPIXELS;

export function decodeJpeg(file: Buffer): Pixels {
  try {
    const pixels = decode(file, {
      useTArray: true,
      colorTransform: UNTRANSFORMED.test(file.toString("latin1")) ? false : undefined,
      maxResolutionInMP: MAX_MEGAPIXELS,
      maxMemoryUsageInMB: Math.min(file.length * MAX_MB_PER_BYTE, MAX_MB),
    });
    checkSize(pixels);
    return pixels;
  } catch (error) {
    const message = messageOf(error);
    if (message.startsWith("maxResolution")) throw tooManyPixels();
    if (!message.startsWith("maxMemory")) throw error;
    throw new Error("it has too little data for its size", { cause: error });
  }
}
