// Outputs that have a value for each pixel: classes, masks and pictures.
import { labelsFor } from "./ranking.mjs";

/** @typedef {import("./read.mjs").Output} Output */
/** @typedef {import("./read.mjs").Frame} Frame */

/**
 * @typedef {object} ClassMap
 * @property {"classes"} kind
 * @property {string} name
 * @property {number} width
 * @property {number} height
 * @property {Int32Array} classes Of each pixel.
 * @property {number} channels 1 if the model gives class ids, and otherwise a score for each class.
 * @property {(index: number) => string} labelOf
 * @property {string} answer
 */

/**
 * @typedef {object} Plane
 * @property {"mask" | "picture"} kind A mask has one channel from 0 to 1, and lies over the input.
 * @property {string} name
 * @property {number} width
 * @property {number} height
 * @property {number} channels 1 or 3.
 * @property {(pixel: number, channel: number) => number} valueAt
 * @property {number} least
 * @property {number} greatest
 */

const SMALLEST_SIDE = 32;
/** Every browser can make a canvas of this side. */
const LARGEST_SIDE = 4096;
const MOST_CLASSES = 256;
/** A class with a smaller share of the pixels is left out of the answer. */
const NOTABLE_SHARE = 0.02;

/**
 * Outputs have the layout of the input.
 * @param {Output} output
 * @param {Frame | undefined} frame
 */
function gridOf({ info: { shape }, values }, frame) {
  if (shape[0] !== 1 || shape.length < 3 || shape.length > 4) return undefined;
  const isPlanar = shape.length === 4 && (frame?.isPlanar ?? shape[1] <= 3) && shape[3] > 3;
  const [height, width, channels = 1] = isPlanar ? [shape[2], shape[3], shape[1]] : shape.slice(1);
  if (Math.min(height, width) < SMALLEST_SIDE || Math.max(height, width) > LARGEST_SIDE) return;
  /** @type {Plane["valueAt"]} */
  const valueAt = isPlanar
    ? (pixel, channel) => values[channel * height * width + pixel]
    : (pixel, channel) => values[pixel * channels + channel];
  return { width, height, channels, valueAt };
}

/**
 * The classes that have any of these pixels, the commonest first.
 * @param {Int32Array} classes
 */
export function sharesOf(classes) {
  const counts = new Int32Array(MOST_CLASSES);
  for (const index of classes) counts[index]++;
  return Array.from(counts, (count, index) => ({ index, share: count / classes.length }))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
}

/**
 * @param {NonNullable<ReturnType<typeof gridOf>>} grid
 * @param {string} name
 * @param {string[] | undefined} labels
 * @returns {ClassMap}
 */
function classMap({ width, height, channels, valueAt }, name, labels) {
  const classes = new Int32Array(width * height).map((_, pixel) => {
    if (channels === 1) return valueAt(pixel, 0);
    let best = 0;
    for (let i = 1; i < channels; i++) if (valueAt(pixel, i) > valueAt(pixel, best)) best = i;
    return best;
  });
  const labelOf = (/** @type {number} */ index) => labels?.[index] || `class ${index}`;
  const notable = sharesOf(classes).filter(({ share }) => share >= NOTABLE_SHARE);
  const answer = notable
    .map(({ index }) => labelOf(index))
    .sort()
    .join(", ");
  return { kind: "classes", name, width, height, channels, classes, labelOf, answer };
}

/**
 * @param {Output} output
 * @param {Frame | undefined} frame
 * @param {string[] | undefined} ownLabels
 * @returns {ClassMap | Plane | undefined}
 */
export function readMap(output, frame, ownLabels) {
  const grid = gridOf(output, frame);
  if (!grid) return undefined;
  const { width, height, channels, valueAt } = grid;
  const { info, values } = output;
  const { name } = info;
  const labels = ownLabels ?? info.labels;
  const finite = values.filter(Number.isFinite);
  const least = finite.reduce((a, b) => Math.min(a, b), Infinity);
  const greatest = finite.reduce((a, b) => Math.max(a, b), -Infinity);
  // Otherwise [1, rows, columns] is as likely a sequence of embeddings, or of scores.
  const liesOverInput = frame && Math.abs(width / height / (frame.width / frame.height) - 1) < 0.02;

  if (liesOverInput && channels === 1) {
    const isIds = /int(16|32|64)/.test(info.dtype) || (info.dtype === "uint8" && greatest < 64);
    if (isIds && !info.quantization && least >= 0 && greatest < MOST_CLASSES) {
      return classMap(grid, name, labels);
    }
    const isMask = least >= 0 && greatest <= 1;
    return { kind: isMask ? "mask" : "picture", name, ...grid, least, greatest };
  }
  if (liesOverInput && channels <= MOST_CLASSES) {
    const fitting = labelsFor(channels, labels);
    const sumAt = (/** @type {number} */ pixel) =>
      valueAt(pixel, 0) + valueAt(pixel, 1) + valueAt(pixel, 2);
    const isSoftmax = () =>
      values.subarray(0, width * height).every((_, pixel) => Math.abs(sumAt(pixel) - 1) < 0.02);
    // A smaller grid of many channels is a map of features, unless it has a label for each.
    const isScores = channels === 3 ? isSoftmax() : width >= frame.width;
    if (fitting || isScores) return classMap(grid, name, fitting);
  }
  const isPicture = info.shape.length === 4 && (channels === 1 || channels === 3);
  return isPicture ? { kind: "picture", name, ...grid, least, greatest } : undefined;
}
