import { invalidInput, overLimit } from "../../errors.js";

export const MAX_MEGAPIXELS = 128;
/** The PNG decoder keeps an object for each row. */
const MAX_SIDE = 1_000_000;

export const tooManyPixels = (): Error => overLimit(`it has over ${MAX_MEGAPIXELS} million pixels`);

export function checkSize({ width, height }: { width: number; height: number }): void {
  if (width * height === 0) throw invalidInput("it has no pixels");
  if (width * height > MAX_MEGAPIXELS * 1e6) throw tooManyPixels();
  if (Math.max(width, height) > MAX_SIDE)
    throw overLimit(`it has a side of over ${MAX_SIDE} pixels`);
}
