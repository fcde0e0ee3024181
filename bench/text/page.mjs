// What the benchmark of language models calls in a page.
import { load } from "flatrun";
import { ENGINES } from "./engines.mjs";
import { stepInputs } from "./step.mjs";

const TIMED_TOKENS = 24;

/** @type {import("./engines.mjs").Loaded} */
let current;

/**
 * Loads this page's model, and returns how long that took.
 * @param {keyof typeof ENGINES} engine
 * @param {string} url
 * @param {number} threads
 */
export async function start(engine, url, threads) {
  const begin = performance.now();
  current = await ENGINES[engine](url, threads);
  return performance.now() - begin;
}

/**
 * In flatrun's page: a prompt that counts on and on, so that the model does too. Each round's starts
 * with another letter and is a token shorter, so it finds neither a cache nor a plan of the last.
 * @param {number} length
 * @param {number} round
 */
export function promptFor(length, round) {
  const model = /** @type {import("flatrun/text").LanguageModel} */ (current.model);
  const counting = `${String.fromCharCode(65 + round)}${" 1, 2, 3, 4,".repeat(length)}`;
  const ids = [...model.encode(counting).subarray(0, Math.max(length - round, 1))];
  return { ids, text: model.decode(ids) };
}

/** @param {import("./engines.mjs").Prompt} prompt */
export async function timeRound(prompt) {
  const begin = performance.now();
  const tokens = current.generate(prompt, TIMED_TOKENS + 1)[Symbol.asyncIterator]();
  const times = [];
  while (!(await tokens.next()).done) times.push(performance.now() - begin);
  if (times.length < TIMED_TOKENS / 2) throw new Error("It stopped too soon to be timed");
  const [firstMs, lastMs] = [times[0], times[times.length - 1]];
  return { firstMs, tokensPerSecond: (1000 * (times.length - 1)) / (lastMs - firstMs) };
}

/** A wasm memory never shrinks, so this is its peak. */
export const heap = () => current.model?.memory.heap;

/**
 * See logits.mjs.
 * @param {string} url
 * @param {number} prefilled
 * @param {number[]} ids
 */
export async function downloadLogits(url, prefilled, ids) {
  const model = await load(url, { backend: "cpu", threads: 1, carry: "matching" });
  const { decode, [`prefill_${prefilled}`]: prefill } = model.signatures;
  await prefill.run(stepInputs(ids.slice(0, prefilled), 0, prefilled));
  const steps = [];
  for (let at = prefilled; at < ids.length; at++) {
    const { logits } = await decode.run(stepInputs([ids[at]], at, 1));
    steps.push(/** @type {Float32Array<ArrayBuffer>} */ (logits.data));
  }
  const href = URL.createObjectURL(new Blob(steps));
  Object.assign(document.createElement("a"), { href, download: "logits" }).click();
}
