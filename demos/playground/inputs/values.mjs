// Inputs that come from no file: random data, zeros, and what the user types.
import { quantize } from "flatrun";
import { countOf } from "./shapes.mjs";

/** @typedef {import("flatrun").TensorInfo} TensorInfo */
/** @typedef {import("flatrun").Shaped & { shape: readonly number[] }} Shaped */

/**
 * A tensor of `info`'s shape, from its real numbers. A complex element takes two of them.
 * @param {TensorInfo} info
 * @param {(index: number) => number} valueAt
 * @returns {Shaped}
 */
function fill(info, valueAt) {
  const { dtype, shape } = info;
  const parts = dtype.startsWith("complex") ? 2 : 1;
  const Reals = /^(float|bfloat)(16|32)|complex64/.test(dtype) ? Float32Array : Float64Array;
  const values = new Reals(parts * countOf(shape)).map((_, i) => valueAt(i));
  if (parts === 2) return { shape, data: values };
  if (dtype === "bool") return { shape, data: Uint8Array.from(values, (it) => Number(it !== 0)) };
  return quantize(values, info);
}

/** @param {TensorInfo} info */
export function randomValues(info) {
  const { dtype, quantization } = info;
  if (dtype === "string") return typedValues(info, "text");
  const below = (/** @type {number} */ end) => Math.floor(Math.random() * end);
  const stored = { ...info, quantization: undefined };
  if (dtype === "uint8") return fill(stored, () => below(256));
  if (dtype === "int8" || (dtype === "int16" && quantization)) {
    return fill(stored, () => below(256) - 128);
  }
  // Other integers tend to be indices, and small ones are the likeliest to be in range.
  return fill(stored, /int|bool/.test(dtype) ? () => below(2) : Math.random);
}

/**
 * Numbers with commas or spaces between them, or a string on each line. One value fills the tensor.
 * @param {TensorInfo} info
 * @param {string} text
 * @returns {Shaped}
 */
export function typedValues(info, text) {
  const { name, dtype, shape } = info;
  const words = dtype === "string" ? text.split("\n") : (text.match(/[^\s,[\]]+/g) ?? []);
  const needed = countOf(shape) * (dtype.startsWith("complex") ? 2 : 1);
  if (words.length !== 1 && words.length !== needed) {
    throw new Error(`"${name}" takes ${needed} values, or one for all, but has ${words.length}.`);
  }
  if (dtype === "string") {
    return { shape, data: Array.from({ length: needed }, (_, i) => words[i % words.length]) };
  }
  const needsWhole = /int|bool/.test(dtype) && !info.quantization;
  const isValid = (/** @type {number} */ it) =>
    needsWhole ? Number.isSafeInteger(it) : !isNaN(it);
  const numbers = words.map(Number);
  const wrong = words.find((_, i) => !isValid(numbers[i]));
  if (wrong)
    throw new Error(`"${name}" takes ${needsWhole ? "whole " : ""}numbers, not "${wrong}".`);
  const tensor = fill(info, (i) => numbers[i % numbers.length]);
  const stored = /** @type {ArrayLike<number>} */ (tensor.data);
  // `quantize` clamps, which is right only for real numbers.
  const clamped =
    needsWhole && words.find((_, i) => i < needed && Number(stored[i]) !== numbers[i]);
  if (clamped) throw new Error(`"${name}" is ${dtype}, which cannot hold ${clamped}.`);
  return tensor;
}

/** @param {TensorInfo} info */
export const zeros = (info) => typedValues(info, info.dtype === "string" ? "" : "0");
