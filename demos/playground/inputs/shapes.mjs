// What an input is likely to be for, told from its shape, its type and its metadata.

/** @typedef {import("flatrun").TensorInfo} TensorInfo */

/** Smaller or narrower than this, a 4-D input is a spectrogram, a sensor's history or a cache. */
const SMALLEST_PICTURE = 16;
const WIDEST_PICTURE = 4;
/** A quarter of a second at 16 kHz. */
const SHORTEST_WAVEFORM = 4000;
const WHISPER_BANDS = [80, 128];

/** What a dynamic dimension starts at. */
const DEFAULT_SIDE = 256;
const DEFAULT_SIZE = 32;

/** @param {readonly number[]} shape */
export const countOf = (shape) => shape.reduce((count, dim) => count * dim, 1);

/** @param {TensorInfo} info */
export const isReal = ({ dtype }) => dtype !== "string" && !dtype.startsWith("complex");

/**
 * Reads a shape as NHWC or NCHW, by the rule of `imageToTensor`. Undefined if it is neither.
 * @param {readonly number[]} shape
 */
export function pictureLayout(shape) {
  if (shape.length !== 4 || shape[0] > 1) return undefined;
  const isChannels = (/** @type {number} */ dim) => [1, 3, 4].includes(dim);
  const isPlanar = !isChannels(shape[3]) && isChannels(shape[1]);
  const [height, width, channels] = isPlanar ? [shape[2], shape[3], shape[1]] : shape.slice(1);
  return isChannels(channels) || channels === -1
    ? { height, width, channels, isPlanar }
    : undefined;
}

/** @param {TensorInfo} info */
export function isPicture(info) {
  const layout = pictureLayout(info.shape);
  if (!layout || !isReal(info) || info.sampleRate) return false;
  if (info.normalization) return true;
  const [height, width] = [layout.height, layout.width].map((it) => (it < 0 ? DEFAULT_SIDE : it));
  const [short, long] = [Math.min(height, width), Math.max(height, width)];
  // One channel that is not square is more often a spectrogram, and four planes are a cache's heads.
  const widest = layout.channels === 1 ? 1 : WIDEST_PICTURE;
  const isCache = layout.isPlanar && layout.channels === 4;
  return short >= SMALLEST_PICTURE && long <= widest * short && !isCache;
}

/**
 * The number of samples, or -1 if that is dynamic. Undefined if the input cannot be a waveform.
 * @param {TensorInfo} info
 */
export function waveformLength({ dtype, shape }) {
  const dims = shape.filter(
    (dim, axis) => dim !== 1 && !(dim < 0 && axis === 0 && shape.length > 1),
  );
  return dims.length === 1 && shape.length <= 3 && /^(float|int16)/.test(dtype)
    ? dims[0]
    : undefined;
}

/** @param {TensorInfo} info */
export const isWaveform = (info) =>
  Boolean(info.sampleRate) || (waveformLength(info) ?? 0) >= SHORTEST_WAVEFORM;

/** @param {TensorInfo} info */
export const isLogMel = ({ dtype, shape }) =>
  dtype.startsWith("float") &&
  shape.length === 3 &&
  shape[0] <= 1 &&
  WHISPER_BANDS.includes(shape[1]) &&
  (shape[2] < 0 || shape[2] > 4 * shape[1]);

/**
 * Gives each dynamic dimension a size. The first of several is the batch.
 * @param {TensorInfo} info
 * @param {boolean} forPicture
 */
export function settledShape({ shape }, forPicture) {
  const hasChannelsLast = forPicture && !pictureLayout(shape)?.isPlanar;
  return shape.map((dim, axis) => {
    if (dim >= 0) return dim;
    if (axis === 0 && shape.length > 1) return 1;
    if (hasChannelsLast && axis === 3) return 3;
    return forPicture ? DEFAULT_SIDE : DEFAULT_SIZE;
  });
}
