// A classifier's output, as its best classes.
import { topK } from "flatrun";

/**
 * @typedef {object} Ranking
 * @property {"ranking"} kind
 * @property {string} name
 * @property {{ label: string, score: number }[]} best
 * @property {boolean} isProbability Whether the scores lie from 0 to 1.
 * @property {number} rows Over which the scores were averaged.
 * @property {number} classes
 * @property {boolean} isLabelled
 * @property {string} answer
 */

const RANKED_CLASSES = 5;

/**
 * The labels, if there is one for each class. ImageNet's list often starts with a "background"
 * that the model lacks.
 * @param {number} classes
 * @param {string[] | undefined} labels
 */
export function labelsFor(classes, labels) {
  if (labels?.length === classes + 1 && /background/i.test(labels[0])) return labels.slice(1);
  return labels?.length === classes ? labels : undefined;
}

/**
 * Scores are ranked if they have labels, or add up to 1. An embedding, or a list of ids, does neither.
 * @param {import("./read.mjs").Output} output
 * @param {string[] | undefined} ownLabels
 * @returns {Ranking | undefined}
 */
export function readRanking({ info, values }, ownLabels) {
  const classes = info.shape.findLast((dim) => dim > 1) ?? 1;
  const isInteger = !info.dtype.includes("float") && !info.quantization;
  if (classes < 2 || (isInteger && !info.dtype.endsWith("int8"))) return undefined;
  const rows = values.length / classes;
  const labels = labelsFor(classes, ownLabels) ?? labelsFor(classes, info.labels);
  const isProbability = values.every((it) => it >= 0 && it <= 1);
  // Quantisation rounds the many small probabilities to 0.
  const total = values.reduce((sum, it) => sum + it, 0);
  const isSoftmax = isProbability && total > (info.quantization ? 0.5 : 0.99) && total < 1.05;
  if (!labels && !(isSoftmax && rows === 1)) return undefined;

  const data = new Float32Array(classes);
  values.forEach((value, i) => (data[i % classes] += value / rows));
  const best = topK({ dtype: "float32", shape: [classes], data }, RANKED_CLASSES).map(
    ({ index, score }) => ({ label: labels?.[index] || `class ${index}`, score }),
  );
  const { name } = info;
  const isLabelled = labels !== undefined;
  return {
    kind: "ranking",
    name,
    best,
    isProbability,
    rows,
    classes,
    isLabelled,
    answer: best[0].label,
  };
}
