// Changes a sound's rate by band-limited interpolation: a polyphase sinc filter in a Blackman window.
import { type FilterShape, latestOf } from "./filter-bank.js";

/** How far the filter reaches to each side, in samples of the lower rate. */
const REACH = 64;
/** Of the lower rate's Nyquist frequency. The window's slope then runs from 0.91 to 1. */
const CUT_OFF = 0.957;
/** To a sample of the lower rate. Rates that would need more take the nearest of this many. */
const MAX_PHASES = 4096;

const gcd = (a: number, b: number): number => (b ? gcd(b, a % b) : a);
const sinc = (x: number): number => (x ? Math.sin(Math.PI * x) / (Math.PI * x) : 1);
const blackman = (x: number): number =>
  Math.abs(x) < 1 ? 0.42 + 0.5 * Math.cos(Math.PI * x) + 0.08 * Math.cos(2 * Math.PI * x) : 0;

/** In input samples. */
const radiusOf = (down: number, up: number): number => Math.ceil(REACH * Math.max(down / up, 1));

/** A frame of `down` samples gives `up`, of which number i lies at i * down / up. */
function design(down: number, up: number): FilterShape {
  const bandwidth = Math.min(up / down, 1);
  const radius = radiusOf(down, up);
  const phases = Math.min(up, Math.ceil(MAX_PHASES * bandwidth));
  const gain = CUT_OFF * bandwidth;
  return {
    rows: phases + 1,
    taps: 2 * radius + 1,
    weightOf(phase, tap) {
      const distance = tap - radius - phase / phases;
      return gain * sinc(gain * distance) * blackman(distance / radius);
    },
    channels: Array.from({ length: up }, (_, i) => [
      Math.round((((i * down) % up) * phases) / up),
      Math.floor((i * down) / up),
    ]),
  };
}

const bankFor = /* @__PURE__ */ latestOf(design);

/** How many of the first samples decide the first `count` at the new rate. */
export const samplesNeeded = (count: number, from: number, to: number): number =>
  from === to ? count : Math.ceil((count * from) / to) + radiusOf(from, to);

/** The first `count` samples at the new rate. */
export function resample(
  samples: Float32Array,
  from: number,
  to: number,
  count: number,
): Float32Array {
  if (from === to) return samples.subarray(0, count);
  const [down, up] = [from / gcd(from, to), to / gcd(from, to)];
  return bankFor(down, up).apply(samples, down, count, radiusOf(down, up));
}
