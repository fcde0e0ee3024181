// Medians of several runs, because an engine optimises wasm only once it has run for a while.
const BUDGET_MS = 300;
const MOST_RUNS = 50;

/**
 * @template T
 * @param {() => Promise<T>} measure
 */
async function repeat(measure) {
  const end = performance.now() + BUDGET_MS;
  const results = [await measure()];
  while (performance.now() < end && results.length < MOST_RUNS) results.push(await measure());
  return results;
}

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** @param {() => Promise<unknown>} run */
export async function typicalRunMs(run) {
  const times = await repeat(async () => {
    const start = performance.now();
    await run();
    return performance.now() - start;
  });
  return median(times);
}

/** @param {() => Promise<import("flatrun").NodeTime[]>} profile */
export async function typicalProfile(profile) {
  const profiles = await repeat(profile);
  return profiles[0].map((node, i) => ({ ...node, ms: median(profiles.map((it) => it[i].ms)) }));
}
