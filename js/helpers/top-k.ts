import { invalidInput } from "../errors.js";
import type { RankedScore, Tensor, TensorInfo } from "../types.js";
import { checkInfo, realsOf } from "./quantization.js";

/**
 * The `k` greatest values, dequantised and labelled as `info` says. Of equal ones the first wins,
 * and NaN comes last.
 */
export function topK(tensor: Tensor, k: number, info?: TensorInfo): RankedScore[] {
  if (!(k >= 0 && Math.floor(k) === k)) {
    throw invalidInput(`k must be a whole number, 0 or more, not ${String(k)}`);
  }
  if (info !== undefined) checkInfo(info);
  const scores = realsOf(tensor, info, Float64Array);
  const isNumber = (index: number): number => Number(!Number.isNaN(scores[index]));
  const byRank = (a: number, b: number): number =>
    scores[b] - scores[a] || isNumber(b) - isNumber(a) || a - b;

  // Candidates are culled whenever they double, so that a large tensor is never sorted whole.
  let best: number[] = [];
  let cutOff = NaN;
  for (let index = 0; index < scores.length && k > 0; index++) {
    // A later value loses a tie. Nothing is at most NaN, so that is culled like any other.
    if (scores[index] <= cutOff) continue;
    if (best.push(index) < 2 * k) continue;
    best = best.sort(byRank).slice(0, k);
    cutOff = scores[best[k - 1]];
  }

  // In a batch, each item has the same classes.
  const classes = tensor.shape.filter((dim) => dim > 1).at(-1) ?? 1;
  return best
    .sort(byRank)
    .slice(0, k)
    .map((index) => {
      const label = info?.labels?.[index % classes];
      const score = info?.quantization ? Math.fround(scores[index]) : scores[index];
      return { index, score, ...(label !== undefined && { label }) };
    });
}
