import { CHAINS } from "./chains.mjs";

/** @typedef {import("./session.mjs").Session} Session */
/** @typedef {{ runMs: number, firstResultMs: number, error?: undefined } | { error: string }} Timing */

/**
 * Times one model on every engine. They take turns, so that a busy moment costs all alike, and
 * each keeps its best round.
 * @param {Session} session
 * @param {Session["models"][number]} model
 * @param {{ threads: number, rounds: number, webgpu: boolean }} options
 */
export async function race(session, { name, url }, { rounds, ...setting }) {
  /** @param {"flatrun" | "simd128" | "litert"} engine */
  async function enter(engine) {
    const page = await session.open();
    /** @type {Timing} */
    const timing = await page.call("start", engine, url, setting).then(
      (firstResultMs) => ({ runMs: Infinity, firstResultMs }),
      (error) => ({ error: error.message.replace("page.evaluate: ", "").split("\n")[0] }),
    );
    return { page, timing };
  }

  const ours = await enter("flatrun");
  // The binary makes no difference to the GPU.
  const simd128 = setting.webgpu ? undefined : await enter("simd128");
  const theirs = await enter("litert");
  const entrants = [ours, simd128, theirs].filter((entrant) => entrant !== undefined);
  for (let round = 0; round < rounds; round++) {
    for (const { page, timing } of entrants) {
      if (timing.error !== undefined) continue;
      timing.runMs = Math.min(timing.runMs, await page.call("timeRound"));
    }
  }
  const memory = ours.timing.error === undefined ? await ours.page.call("memory") : undefined;
  await Promise.all(entrants.map(({ page }) => page.close()));

  /** @param {Timing} timing */
  const speedupOf = (timing) =>
    timing.error === undefined && theirs.timing.error === undefined
      ? theirs.timing.runMs / timing.runMs
      : undefined;
  return {
    name,
    flatrun: ours.timing,
    litert: theirs.timing,
    speedup: speedupOf(ours.timing),
    simd128Speedup: simd128 && speedupOf(simd128.timing),
    memory,
  };
}

/**
 * The fixed cost of a run, and how loading and running grow with a model.
 * @param {Session} session
 */
export async function scaling(session) {
  const page = await session.open();
  const chains = [];
  for (const chain of CHAINS) {
    chains.push({
      ...chain,
      ...(await page.call("timeLoadAndRun", `/bench/${chain.name}.tflite`)),
    });
  }
  await page.close();
  return chains;
}

/**
 * @typedef {object} Results
 * @property {{ cpu: string, cores: number, chromium: string, litert: string, adapter?: string }} machine
 * @property {number} threads
 * @property {Awaited<ReturnType<typeof race>>[]} models
 * @property {number} [speedup] The geometric mean over the models that both engines ran.
 * @property {number} [simd128Speedup] The same for the SIMD128 binary, on the CPU.
 * @property {Awaited<ReturnType<typeof scaling>>} chains
 */
