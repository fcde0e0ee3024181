// Makes a model's inputs, from a picture or at random.
import { imageToTensor } from "flatrun";

/** @typedef {import("flatrun").TensorInfo} TensorInfo */

/** What a dynamic dimension is set to, unless it is the batch. */
const DYNAMIC_SIZE = 32;
/** An Array of many more would end the page. */
const MOST_RANDOM_VALUES = 2 ** 24;

/** @param {TensorInfo | undefined} info */
export function takesPicture(info) {
  if (info?.shape.length !== 4 || info.shape[0] > 1) return false;
  const [, first, side, last] = info.shape;
  return side !== 1 && [first, last].some((channels) => [1, 3, 4].includes(channels));
}

/** @param {TensorInfo} info */
export const needsRange = (info) =>
  info.dtype.includes("float")
    ? !info.normalization
    : Boolean(info.quantization && info.damagedMetadata);

/** @param {TensorInfo} info */
function randomValue({ dtype, quantization }) {
  const below = (/** @type {number} */ end) => Math.floor(Math.random() * end);
  if (dtype === "string") return "text";
  if (dtype === "bool") return Math.random() < 0.5;
  if (dtype === "uint8") return below(256);
  if (dtype === "int8" || (dtype === "int16" && quantization)) return below(256) - 128;
  // Other integers tend to be indices, and small ones are the likeliest to be in range.
  return dtype.includes("int") ? below(2) : Math.random();
}

/**
 * @param {TensorInfo} info
 * @returns {import("flatrun").Input}
 */
function randomInput(info) {
  const shape = info.shape.map((dim, axis) => (dim >= 0 ? dim : axis === 0 ? 1 : DYNAMIC_SIZE));
  const length = shape.reduce((count, dim) => count * dim, 1);
  if (length > MOST_RANDOM_VALUES) {
    throw new Error(`"${info.name}" needs more than ${MOST_RANDOM_VALUES} random values.`);
  }
  if (info.dtype.startsWith("complex")) {
    const parts = new (info.dtype === "complex64" ? Float32Array : Float64Array)(2 * length);
    return { shape, data: parts.map(Math.random) };
  }
  return { shape, data: /** @type {number[]} */ (Array.from({ length }, () => randomValue(info))) };
}

/**
 * The picture, if there is one, goes to the first input.
 * @param {readonly TensorInfo[]} infos
 * @param {HTMLImageElement | undefined} picture
 * @param {[number, number]} range
 */
export const makeInputs = (infos, picture, range) =>
  Promise.all(
    infos.map(async (info, i) =>
      picture && i === 0
        ? (await imageToTensor(picture, info, needsRange(info) ? { range } : {})).tensor
        : randomInput(info),
    ),
  );
