import { CHAINS } from "./chains.mjs";
import { LSTM_STEPS } from "./lstm.mjs";
import { median } from "./statistics.mjs";

/** @typedef {import("./session.mjs").Session} Session */
/** @typedef {{ runMs: number, firstResultMs: number, error?: undefined } | { error: string }} Timing */

/**
 * Times one model on every engine. They take turns, so that a busy moment costs all alike, and
 * each keeps its best round.
 * @param {Session} session
 * @param {Session["models"][number]} model
 * @param {{ threads: number, rounds: number, starts: number, webgpu: boolean,
 *   withSimd128: boolean }} options
 */
export async function race(session, { name, url, bytes }, options) {
  const { rounds, starts, withSimd128, ...setting } = options;

  /** @param {"flatrun" | "simd128" | "litert"} engine */
  async function enter(engine) {
    const page = await session.open();
    /** @type {Timing} */
    const timing = await page.call("start", engine, url, setting).then(
      (firstResultMs) => ({ runMs: Infinity, firstResultMs }),
      (error) => ({ error: error.message.replace("page.evaluate: ", "").split("\n")[0] }),
    );
    if (timing.error === undefined) await page.call("warmUp");
    return { engine, page, timing };
  }

  const ours = await enter("flatrun");
  const simd128 = withSimd128 ? await enter("simd128") : undefined;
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

  for (const { engine, timing } of [ours, theirs]) {
    if (timing.error !== undefined) continue;
    const times = [timing.firstResultMs];
    while (times.length < starts) {
      const page = await session.open();
      times.push(await page.call("start", engine, url, setting));
      await page.close();
    }
    timing.firstResultMs = median(times);
  }

  /**
   * @param {Timing} timing
   * @param {"runMs" | "firstResultMs"} figure
   */
  const speedupOf = (timing, figure) =>
    timing.error === undefined && theirs.timing.error === undefined
      ? theirs.timing[figure] / timing[figure]
      : undefined;
  return {
    name,
    bytes,
    flatrun: ours.timing,
    litert: theirs.timing,
    speedup: speedupOf(ours.timing, "runMs"),
    simd128Speedup: simd128 && speedupOf(simd128.timing, "runMs"),
    firstResultSpeedup: speedupOf(ours.timing, "firstResultMs"),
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
 * The time of one step of an LSTM, in a short sequence and in a long one. They take turns, and each
 * keeps its best round.
 * @param {Session} session
 * @param {number} rounds
 */
export async function lstmSteps(session, rounds) {
  const entrants = [];
  for (const steps of LSTM_STEPS) {
    const page = await session.open();
    const url = `/bench/lstm-${steps}.tflite`;
    await page.call("start", "flatrun", url, { threads: 1, webgpu: false });
    await page.call("warmUp");
    entrants.push({ page, steps, runMs: Infinity });
  }
  for (let round = 0; round < rounds; round++) {
    for (const entrant of entrants) {
      entrant.runMs = Math.min(entrant.runMs, await entrant.page.call("timeRound"));
    }
  }
  await Promise.all(entrants.map(({ page }) => page.close()));
  return entrants.map(({ steps, runMs }) => ({ steps, stepMs: runMs / steps }));
}

/**
 * @typedef {object} Results
 * @property {{ cpu: string, cores: number, chromium: string, litert: string, adapter?: string }} machine
 * @property {number} threads
 * @property {Awaited<ReturnType<typeof race>>[]} models
 * @property {number} [speedup] The geometric mean over the models that both engines ran.
 * @property {number} [simd128Speedup] The same for the SIMD128 binary, on the CPU.
 * @property {number} [firstResultSpeedup] The same for the time to a first result.
 * @property {Awaited<ReturnType<typeof scaling>>} chains
 * @property {Awaited<ReturnType<typeof lstmSteps>>} lstm
 */
