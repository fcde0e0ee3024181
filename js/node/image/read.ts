import { decodeFile } from "../file.js";
import type { FileSource, RgbaImage } from "../types.js";
import { decodeImage } from "./decode.js";

/** Decodes a JPEG, a PNG or a WebP, and turns it as its EXIF data says. */
export const readImage = (source: FileSource): Promise<RgbaImage> =>
  decodeFile(source, "image", decodeImage);
