// A bilinear filter that widens when it shrinks, so that every pixel counts.
import type { Pixels } from "../types.js";
import type { Size, Window } from "./image-plan.js";

/** One output pixel's share of a run of input pixels. Outside the picture the run is empty. */
interface Taps {
  first: number;
  weights: number[];
}

/** For `count` pixels that span `extent` from `start`, both as fractions of a side of `size`. */
function tapsAlong(size: number, start: number, extent: number, count: number): Taps[] {
  const step = (extent * size) / count;
  const radius = Math.max(step, 1);
  return Array.from({ length: count }, (_, i) => {
    const centre = start * size + (i + 0.5) * step;
    const first = Math.max(Math.floor(centre - radius + 0.5), 0);
    const end = centre < 0 || centre > size ? 0 : Math.min(centre + radius - 0.5, size);
    const weights: number[] = [];
    let total = 0;
    for (let at = first; at < end; at++) {
      total += weights[at - first] = radius - Math.abs(at + 0.5 - centre);
    }
    return { first, weights: weights.map((weight) => weight / total) };
  });
}

/** Adds a row of RGBA to `blend`, with its colours laid over a background. */
function addOver(
  [red, green, blue]: number[],
  data: Pixels["data"],
  row: number,
  weight: number,
  blend: Float64Array,
): void {
  for (let i = 0, at = row; i < blend.length; i += 4, at += 4) {
    const front = weight * (data[at + 3] / 255);
    const back = weight - front;
    blend[i] += front * data[at] + back * red;
    blend[i + 1] += front * data[at + 1] + back * green;
    blend[i + 2] += front * data[at + 2] + back * blue;
  }
}

/**
 * Gives the window of the picture at the given size, with the picture's own channels, and NaN
 * outside the picture. With a `background`, RGBA is laid over it first, so that colours which are
 * not seen do not bleed into their neighbours.
 */
export function resample(
  picture: Pixels,
  window: Window,
  size: Size,
  background?: number[],
): Float32Array {
  const { data, width, height } = picture;
  const rowLength = data.length / height;
  const channels = rowLength / width;
  const columns = tapsAlong(width, window.left, window.width, size.width);
  const result = new Float32Array(size.height * size.width * channels);
  const blend = new Float64Array(rowLength);
  let next = 0;
  for (const rows of tapsAlong(height, window.top, window.height, size.height)) {
    blend.fill(rows.weights.length > 0 ? 0 : NaN);
    for (let tap = 0; tap < rows.weights.length; tap++) {
      const [weight, row] = [rows.weights[tap], (rows.first + tap) * rowLength];
      if (background) addOver(background, data, row, weight, blend);
      else for (let i = 0; i < rowLength; i++) blend[i] += weight * data[row + i];
    }
    for (const { first, weights } of columns) {
      for (let channel = 0; channel < channels; channel++) {
        let sum = weights.length > 0 ? 0 : NaN;
        for (let tap = 0; tap < weights.length; tap++) {
          sum += weights[tap] * blend[(first + tap) * channels + channel];
        }
        result[next++] = sum;
      }
    }
  }
  return result;
}
