// The outputs of TFLite_Detection_PostProcess, which has suppressed overlapping boxes already.
import { type Candidate, isScore, type Reals } from "./candidate.js";

/**
 * Boxes are [1, n, 4], classes and scores [1, n], and their count [1], in an order that differs
 * between converters. Undefined for other outputs.
 */
export function ssdCandidates(outputs: Reals[], threshold = 0.5): Candidate[] | undefined {
  const shaped = (...shape: number[]): Reals[] =>
    outputs.filter((output) => String(output.shape) === String(shape));
  const boxes = outputs.find(({ shape }) => String(shape) === `1,${shape[1]},4`);
  const count = shaped(1)[0]?.values()[0];
  const lists = shaped(1, boxes?.shape[1] ?? -1).map(({ values }) => values().subarray(0, count));
  if (!boxes || lists.length !== 2 || lists[0].length !== count) return undefined;

  // Where the values leave it open, classes come first if boxes do, as the operator has them.
  if (boxes !== outputs[0]) lists.reverse();
  const isFit = ([classes, scores]: Float32Array[]): boolean =>
    classes.every(Number.isInteger) && scores.every(isScore);
  if (!isFit(lists) && !isFit(lists.reverse())) return undefined;
  const edges = boxes.values();
  return Array.from(lists[0], (index, i) => {
    const [top, left, bottom, right] = edges.subarray(4 * i);
    return { index, score: lists[1][i], box: { left, top, right, bottom } };
  }).filter(({ score }) => score > threshold);
}
