// Outputs that are lists of points, as points from 0 to 1 of the input.
import { formatNumber } from "../../common/format.mjs";

/** @typedef {import("./read.mjs").Output} Output */
/** @typedef {{ x: number, y: number, isVisible: boolean }} Point */

/**
 * @typedef {object} Landmarks
 * @property {"landmarks"} kind
 * @property {string} name
 * @property {Point[][]} sets One for each output.
 * @property {string} [absence] Why the model's points are not to be believed.
 */

const FEWEST_POINTS = 5;
/** The score below which MoveNet's own examples hide a key point. */
const LEAST_CONFIDENCE = 0.3;

/**
 * @param {Float32Array} values
 * @param {number} stride
 */
const rowsOf = (values, stride) =>
  Array.from({ length: values.length / stride }, (_, i) =>
    values.subarray(i * stride, (i + 1) * stride),
  );

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * MoveNet gives [1, 1, points, 3]: y, x and a score, each from 0 to 1.
 * @param {Output} output
 */
function fromScoredRows({ info: { shape }, values }) {
  const fits = shape.length === 4 && shape[0] * shape[1] === 1 && shape[3] === 3;
  if (!fits || shape[2] < FEWEST_POINTS || values.some((it) => !(it > -0.1 && it < 1.1))) return;
  return rowsOf(values, 3).map(([y, x, score]) => ({ x, y, isVisible: score >= LEAST_CONFIDENCE }));
}

/**
 * MediaPipe gives a flat list in the input's pixels. A point is x and y, perhaps with a depth, and
 * perhaps then with the logits of visibility and presence. Only the values tell which: x and y lie
 * well inside the picture, and a depth is near 0. Embeddings and points in metres pass neither test.
 * @param {Output} output
 * @param {import("./read.mjs").Frame} frame
 */
function fromFlatList({ info, values }, { width, height }) {
  if (info.labels || info.shape.at(-1) !== values.length) return undefined;
  if (!info.dtype.includes("float") && !info.quantization) return undefined;
  for (const stride of [3, 5, 2]) {
    if (values.length % stride !== 0 || values.length < FEWEST_POINTS * stride) continue;
    const rows = rowsOf(values, stride);
    const points = rows.map(([x, y, , visibility = 0]) => ({
      x: x / width,
      y: y / height,
      isVisible: visibility >= 0,
    }));
    const inside = points.filter(({ x, y }) => Math.min(x, y) > 0.02 && Math.max(x, y) < 1);
    // Part of a body may be outside the picture. With no depth to go by, no point may.
    const isList =
      stride === 2
        ? inside.length === points.length
        : inside.length >= points.length / 4 &&
          median(rows.map(([x]) => x)) > 0.1 * width &&
          median(rows.map(([x, y, depth]) => Math.min(x, y) - depth)) > 0.1 * width;
    if (isList) return points;
  }
}

/**
 * @param {Output[]} outputs
 * @param {import("./read.mjs").Frame} frame
 * @returns {Landmarks | undefined}
 */
export function readLandmarks(outputs, frame) {
  const lists = outputs.flatMap((output) => {
    const points = fromScoredRows(output) ?? fromFlatList(output, frame);
    return points ? [{ name: output.info.name, points }] : [];
  });
  if (lists.length === 0) return undefined;
  // These models give points for any picture, and beside them a probability or a logit of presence.
  const presence = outputs.find(({ values }) => values.length === 1);
  const absence =
    presence && presence.values[0] < 0.5
      ? `Its presence score, ${presence.info.name}, is ${formatNumber(presence.values[0])}.`
      : undefined;
  const name = lists.length === 1 ? lists[0].name : "";
  return { kind: "landmarks", name, sets: lists.map(({ points }) => points), absence };
}
