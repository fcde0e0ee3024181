// Shows an output as a picture, as a ranking or as numbers, whichever suits it.
import { dequantize, topK } from "flatrun";
import { contextOf, element } from "../common/dom.mjs";
import { formatNumber, formatType } from "../common/format.mjs";

/** @typedef {import("flatrun").Tensor} Tensor */
/** @typedef {import("flatrun").TensorInfo} TensorInfo */

const SMALLEST_PICTURE = 32;
const LISTED_VALUES = 8;
const RANKED_CLASSES = 5;

/**
 * Black is the least value and white the greatest. Three channels are colours; of any other
 * number, the last is shown.
 * @param {Float32Array} values
 * @param {readonly number[]} shape
 * @param {[number, number]} range
 */
function picture(values, [, height, width, channels = 1], [least, greatest]) {
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let colour = 0; colour < 3; colour++) {
      const value = values[pixel * channels + (channels === 3 ? colour : channels - 1)];
      image.data[4 * pixel + colour] = (255 * (value - least)) / (greatest - least);
    }
    image.data[4 * pixel + 3] = 255;
  }
  const canvas = element("canvas", { width, height });
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}

/**
 * @param {Tensor} tensor
 * @param {TensorInfo} info
 */
function ranking(tensor, info) {
  const best = topK(tensor, RANKED_CLASSES, info);
  const full = Math.max(1, best[0].score);
  return best.map(({ index, score, label = `Class ${index}` }) =>
    element(
      "div",
      { className: "score", style: `--share: ${(100 * Math.max(score, 0)) / full}%` },
      element("span", {}, label),
      element("span", {}, score.toFixed(3)),
    ),
  );
}

/**
 * @template T
 * @param {ArrayLike<T>} values
 * @param {(value: T) => string} format
 */
function firstValues(values, format) {
  const length = Math.min(values.length, LISTED_VALUES);
  const texts = Array.from({ length }, (_, i) => format(values[i]));
  return element("code", {}, [...texts, ...(values.length > length ? ["…"] : [])].join(", "));
}

/**
 * @param {Tensor} tensor
 * @param {TensorInfo} info
 */
function contentOf(tensor, info) {
  if (tensor.dtype === "string") return [firstValues(tensor.data, String)];
  if (tensor.dtype === "complex64" || tensor.dtype === "complex128") {
    return [firstValues(tensor.data, formatNumber)];
  }
  const values = dequantize(tensor, info);
  const least = values.reduce((a, b) => Math.min(a, b), Infinity);
  const greatest = values.reduce((a, b) => Math.max(a, b), -Infinity);
  const { shape } = tensor;
  if (shape[0] === 1 && shape.length <= 4 && Math.min(shape[1], shape[2]) >= SMALLEST_PICTURE) {
    return [picture(values, shape, [least, greatest])];
  }
  const isVector = values.length > 1 && shape.at(-1) === values.length;
  const isScores = isVector && (info.labels || (least >= 0 && greatest <= 1));
  return isScores ? ranking(tensor, info) : [firstValues(values, formatNumber)];
}

/**
 * @param {Tensor} tensor
 * @param {TensorInfo} info
 */
export const outputFigure = (tensor, info) =>
  element(
    "figure",
    {},
    element("figcaption", {}, info.name, element("small", {}, formatType(tensor))),
    ...contentOf(tensor, info),
  );
