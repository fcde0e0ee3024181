// Whether two backends give the same outputs, in the outputs' own units.
import { dequantize } from "flatrun";
import { element } from "../common/dom.mjs";
import { formatCount, formatNumber, formatShare } from "../common/format.mjs";
import { table } from "./table.mjs";

/** @typedef {import("flatrun").Tensor} Tensor */
/** @typedef {import("flatrun").TensorInfo} TensorInfo */
/** @typedef {{ isSame: boolean, agrees: boolean, text: string, greatest?: number }} Difference */

/**
 * Real numbers agree within a share of the output's greatest magnitude, or within an amount, or if
 * quantised, within some steps. Other outputs agree if at most that share of their values differ.
 */
const TOLERANCE = { relative: 0.01, absolute: 1e-5, steps: 3 };

/**
 * @param {ArrayLike<number>} a
 * @param {ArrayLike<number>} b
 * @param {number | undefined} step Of a quantised output.
 * @returns {Difference}
 */
function differenceOfReals(a, b, step) {
  let [gap, greatest] = [0, 0];
  for (let i = 0; i < a.length; i++) {
    if (Number.isFinite(a[i])) greatest = Math.max(greatest, Math.abs(a[i]));
    if (!Object.is(a[i], b[i])) gap = Math.max(gap, Math.abs(a[i] - b[i]));
  }
  if (gap === 0) return { isSame: true, agrees: true, text: "0", greatest };
  if (!Number.isFinite(gap)) return { isSame: false, agrees: false, text: "NaN or infinity" };
  const steps = step ? Math.round(gap / step) : Infinity;
  const agrees =
    gap <= TOLERANCE.absolute + TOLERANCE.relative * greatest || steps <= TOLERANCE.steps;
  const inSteps = step ? ` (${formatCount(steps, "step")})` : "";
  return { isSame: false, agrees, text: formatNumber(gap) + inSteps, greatest };
}

/**
 * @param {Tensor} a
 * @param {Tensor} b
 * @param {TensorInfo} info
 * @returns {Difference}
 */
function differenceOf(a, b, info) {
  if (String(a.shape) !== String(b.shape)) {
    return { isSame: false, agrees: false, text: "their shapes" };
  }
  if (/^(float64|complex)/.test(info.dtype)) {
    const [x, y] = /** @type {Float64Array[]} */ ([a.data, b.data]);
    return differenceOfReals(x, y, undefined);
  }
  if (info.dtype.includes("float") || info.quantization) {
    const step = info.dtype.includes("int") ? info.quantization?.scales[0] : undefined;
    return differenceOfReals(dequantize(a, info), dequantize(b, info), step);
  }
  // Class ids, indices and text are right or wrong: how far apart they are means nothing.
  const { length } = a.data;
  let unequal = 0;
  for (let i = 0; i < length; i++) if (String(a.data[i]) !== String(b.data[i])) unequal++;
  const text = `${unequal} of ${formatCount(length, "value")}`;
  return { isSame: unequal === 0, agrees: unequal <= TOLERANCE.relative * length, text };
}

/**
 * @param {Tensor[]} a
 * @param {Tensor[]} b
 * @param {readonly TensorInfo[]} infos
 */
export const differencesOf = (a, b, infos) =>
  infos.map((info, i) => ({ name: info.name, ...differenceOf(a[i], b[i], info) }));

/**
 * @param {(Difference & { name: string })[]} differences
 * @param {{ backend: string, answer: string }[]} sides An answer is the result in a few words.
 */
export function agreementPanel(differences, [a, b]) {
  if (differences.length === 0) return [element("p", {}, "There is no output to compare.")];
  const pair = `${a.backend} and ${b.backend}`;
  if (differences.every(({ isSame }) => isSame)) {
    return [element("p", { className: "good" }, `${pair} give identical outputs.`)];
  }
  const agrees = differences.every((it) => it.agrees);
  const isSameAnswer = a.answer === b.answer;
  const tone = !isSameAnswer ? "bad" : agrees ? "good" : a.answer ? "warning" : "bad";
  const bound = `${formatShare(TOLERANCE.relative)} of its greatest value, or by ${TOLERANCE.steps} quantisation steps`;
  const rows = differences.map(({ name, agrees, text, greatest }) => [
    name,
    element("span", { className: agrees ? "" : tone }, text),
    greatest === undefined ? "" : formatNumber(greatest),
  ]);
  const answers = isSameAnswer
    ? a.answer && ` Both find: ${a.answer}.`
    : ` ${a.backend} finds: ${a.answer}. ${b.backend} finds: ${b.answer}.`;
  const verdict = `The outputs of ${pair} ${agrees ? "agree" : "differ"}.`;
  return [
    element("p", { className: tone }, verdict + answers),
    table(["Output", "Off by", "Greatest value"], rows),
    element("p", {}, `To agree, an output may be off by ${bound}.`),
  ];
}

/** @param {(tolerance: import("flatrun").Tolerance) => Promise<import("flatrun").Comparison>} compare */
export async function causeOfDifference(compare) {
  const { firstDeparture: at } = await compare(TOLERANCE);
  const cause = at
    ? `The first node to differ on the same inputs is node ${at.node}, ${at.op}.`
    : "Given the same inputs, every node agrees. The difference is rounding that adds up.";
  return element("p", {}, cause);
}
