// Pictures that are given as their pixels.
import { invalidInput, kindOf } from "../errors.js";
import type { ImageSource, Pixels } from "../types.js";

/** An ImageData of halves has values from 0 to 1, so it is drawn like any other picture. */
export const isPixels = (image: ImageSource): image is Pixels =>
  "data" in Object(image) && Reflect.get(image, "pixelFormat") !== "rgba-float16";

export const isBytes = (data: Pixels["data"]): data is Uint8Array =>
  ["Uint8Array", "Uint8ClampedArray"].includes(kindOf(data));

export function checkPixels({ data, width, height }: Pixels): void {
  const isSide = (side: number): boolean => Number.isInteger(side) && side > 0;
  if (!isSide(width) || !isSide(height) || ![1, 3, 4].includes(data?.length / width / height)) {
    const given = `${data?.length} values for ${width} x ${height} pixels`;
    throw invalidInput(`A picture has 1, 3 or 4 values for each pixel, but this has ${given}`);
  }
  if (isBytes(data)) return;
  for (let i = 0; i < data.length; i++) {
    if (typeof data[i] === "number" && data[i] >= 0 && data[i] <= 255) continue;
    const value = typeof data[i] === "number" ? data[i] : kindOf(data[i]);
    throw invalidInput(`A picture's values are from 0 to 255, but value ${i} is ${value}`);
  }
}

export function isAlphaZero(rgba: Pixels["data"]): boolean {
  let pixel = 0;
  if (isBytes(rgba) && rgba.byteOffset % 4 === 0) {
    // Four whole pixels at a time are several times faster. The alpha is the highest byte.
    const words = new Int32Array(rgba.buffer, rgba.byteOffset, rgba.length / 4);
    for (const end = words.length - 3; pixel < end; pixel += 4) {
      if ((words[pixel] | words[pixel + 1] | words[pixel + 2] | words[pixel + 3]) >> 24)
        return false;
    }
  }
  for (let i = 4 * pixel + 3; i < rgba.length; i += 4) if (rgba[i] !== 0) return false;
  return true;
}

/** Cameras and screen grabbers give a fourth value that is only padding, and leave it 0. */
export const hasAlpha = ({ data, width, height, hasAlpha }: Pixels): boolean =>
  data.length === 4 * width * height && (hasAlpha ?? !isAlphaZero(data));
