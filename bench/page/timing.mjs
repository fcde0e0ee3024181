import { median } from "../statistics.mjs";

// A page's clock ticks every 5 microseconds at best, so short calls are timed in batches.
const BATCH_MS = 2;
const MIN_BATCHES = 5;

/**
 * The median time of one call, in milliseconds.
 * @param {() => unknown} action It is awaited only if it returns a promise.
 * @param {number} durationMs How long to keep calling it.
 */
export async function medianMs(action, durationMs) {
  const times = [];
  const end = performance.now() + durationMs;
  for (let calls = 1; times.length < MIN_BATCHES || performance.now() < end;) {
    const start = performance.now();
    for (let i = 0; i < calls; i++) {
      const result = action();
      if (result instanceof Promise) await result;
    }
    const elapsed = performance.now() - start;
    if (elapsed < BATCH_MS) calls *= 2;
    else times.push(elapsed / calls);
  }
  return median(times);
}
