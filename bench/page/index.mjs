// What the benchmark calls in a page.
import { ENGINES, flatrun } from "./engines.mjs";
import { sampleInput } from "../inputs.mjs";
import { medianMs } from "./timing.mjs";

const WARM_UP_MS = 500;
const ROUND_MS = 250;

/** @type {import("./engines.mjs").Loaded} */
let current;

/**
 * Loads this page's model. Returns the time to its first result, which includes fetching and
 * compiling the engine's wasm.
 * @param {keyof typeof ENGINES} engine
 * @param {string} url
 * @param {import("./engines.mjs").Setting} setting
 */
export async function start(engine, url, setting) {
  const begin = performance.now();
  current = await ENGINES[engine](url, setting);
  await current.run();
  return performance.now() - begin;
}

export const warmUp = () => medianMs(current.run, WARM_UP_MS);

export async function describeAdapter() {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  return adapter ? `${adapter.info.vendor} ${adapter.info.architecture}` : "no adapter";
}

export const timeRound = () => medianMs(current.run, ROUND_MS);

/** A wasm memory never shrinks, so `heap` is its peak. */
export const memory = () => current.memory?.();

/**
 * Times `load` from bytes, and `runSync`.
 * @param {string} url
 */
export async function timeLoadAndRun(url) {
  const bytes = await (await fetch(url)).arrayBuffer();
  const load = () => flatrun().load(bytes, { backend: "cpu", threads: 1 });
  // While this model lives, later loads find the runtime started.
  const model = await load();
  const inputs = model.inputs.map(sampleInput);
  const loadMs = await medianMs(async () => (await load()).dispose(), WARM_UP_MS + ROUND_MS);
  const runMs = await medianMs(() => model.runSync(inputs), WARM_UP_MS + ROUND_MS);
  model.dispose();
  return { loadMs, runMs };
}
