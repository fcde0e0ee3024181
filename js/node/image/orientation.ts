import type { Pixels } from "../../types.js";
import type { RgbaImage } from "../types.js";

/** By EXIF orientation: mirror the stored picture in x, then in y, then swap its axes. */
const TURNS: Record<number, { mirrorX?: true; mirrorY?: true; swap?: true } | undefined> = {
  2: { mirrorX: true },
  3: { mirrorX: true, mirrorY: true },
  4: { mirrorY: true },
  5: { swap: true },
  6: { mirrorY: true, swap: true },
  7: { mirrorX: true, mirrorY: true, swap: true },
  8: { mirrorX: true, swap: true },
};

export function turnUpright({ data, width, height }: Pixels, orientation = 1): RgbaImage {
  const copy = new Uint8ClampedArray(data);
  const turn = TURNS[orientation];
  if (!turn) return { data: copy, width, height };

  const stored = new Uint32Array(copy.buffer);
  const upright = new Uint32Array(stored.length);
  for (let row = 0; row < height; row++) {
    const y = turn.mirrorY ? height - 1 - row : row;
    for (let column = 0; column < width; column++) {
      const x = turn.mirrorX ? width - 1 - column : column;
      upright[turn.swap ? x * height + y : y * width + x] = stored[row * width + column];
    }
  }
  const size = turn.swap ? { width: height, height: width } : { width, height };
  return { data: new Uint8ClampedArray(upright.buffer), ...size };
}
