// Draws a token from its scores: temperature, then top-k, then top-p. Both of those are thresholds on
// the logit, so ties stay together and nothing is sorted.
import { FlatrunError } from "../errors.js";

export interface Sampling {
  /** 0 takes the first of the highest logits. */
  temperature: number;
  /** Infinity, and 1 for `topP`, keep every token. */
  topK: number;
  topP: number;
  /** The ids that are never drawn. */
  suppressed: readonly number[];
}

export const notFinite = (): FlatrunError =>
  new FlatrunError("run_failed", "The model's highest logit is NaN or infinite");

function argmax(logits: Float32Array, begin: number, end: number): number {
  let [best, highest] = [begin, -Infinity];
  for (let id = begin; id < end; id++) {
    if (logits[id] > highest) highest = logits[(best = id)];
  }
  return best;
}

/** At least k logits reach this: it is the least of the maxima of k stretches. */
function floorOfTop(logits: Float32Array, k: number): number {
  if (k >= logits.length) return -Infinity;
  let floor = Infinity;
  const edge = (index: number): number => Math.floor((index * logits.length) / k);
  for (let index = 0; index < k; index++) {
    const highest = logits[argmax(logits, edge(index), edge(index + 1))];
    floor = Math.min(floor, Number.isNaN(highest) ? -Infinity : highest);
  }
  return floor;
}

const sumOf = (ids: readonly number[], weightOf: (id: number) => number): number =>
  ids.reduce((sum, id) => sum + weightOf(id), 0);

/** Keeps the highest of `ids` that weigh `wanted` together, by halving the range of their logits. */
function keepHighest(
  ids: number[],
  logits: Float32Array,
  weightOf: (id: number) => number,
  wanted: number,
): number[] {
  for (let undecided = ids; ;) {
    let [low, high] = [Infinity, -Infinity];
    for (const id of undecided) {
      if (logits[id] < low) low = logits[id];
      if (logits[id] > high) high = logits[id];
    }
    if (low === high) return ids.filter((id) => logits[id] >= low);
    const middle = (low + high) / 2;
    const above = undecided.filter((id) => logits[id] > middle);
    const weight = sumOf(above, weightOf);
    if (weight >= wanted) {
      undecided = above;
    } else {
      wanted -= weight;
      undecided = undecided.filter((id) => logits[id] <= middle);
    }
  }
}

/** `uniform` is from 0 up to 1. It picks by the cumulative probability, in order of id. */
export function sample(logits: Float32Array, sampling: Sampling, uniform: number): number {
  const { temperature, topK, topP, suppressed } = sampling;
  for (const id of suppressed) logits[id] = -Infinity;
  const best = argmax(logits, 0, logits.length);
  const highest = logits[best];
  if (!Number.isFinite(highest)) throw notFinite();
  if (temperature === 0) return best;

  // All that lie further below the highest have a probability of under 2^-24 together.
  const reach = temperature * Math.log(2 ** 24 * logits.length);
  const floor = Math.max(highest - reach, floorOfTop(logits, topK), -Number.MAX_VALUE);
  let ids: number[] = [];
  for (let id = 0; id < logits.length; id++) if (logits[id] >= floor) ids.push(id);
  if (topK < ids.length) ids = keepHighest(ids, logits, () => 1, topK);

  const weightOf = (id: number): number => Math.exp((logits[id] - highest) / temperature);
  if (topP < 1) ids = keepHighest(ids, logits, weightOf, topP * sumOf(ids, weightOf));
  let left = uniform * sumOf(ids, weightOf);
  return ids.find((id) => (left -= weightOf(id)) < 0) ?? ids.at(-1)!;
}
