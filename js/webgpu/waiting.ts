// A browser looks for finished work on the GPU only now and then: Chromium every few milliseconds,
// and Firefox every 100. Any trip to Chromium's GPU process makes it look, such as an empty error scope.
import { ignore } from "../abort.js";

/** Trips follow one another for this long, from a little before the work should be done. */
const EAGER_MS = 6;
const EARLY_MS = 4;

/** Node and Deno call WebGPU directly, and their trips would keep the event loop from the answer. */
export const IS_BROWSER = "isSecureContext" in globalThis && !("Deno" in globalThis);

/** Firefox looks only after a submit. In Chromium, empty submits make a run slower. */
const NEEDS_SUBMITS = IS_BROWSER && globalThis.navigator?.userAgent.includes("Firefox");

const sleep = (ms: number): Promise<void> => new Promise((wake) => setTimeout(wake, ms));

/** `done` itself, sooner. A hidden page makes no trips, and a long wait makes few. */
export function hastened<T>(device: GPUDevice, done: Promise<T>, expectedMs = 0): Promise<T> {
  let isDone = false;
  const settle = (): boolean => (isDone = true);
  const poll = async (): Promise<void> => {
    if (expectedMs > EARLY_MS + 1) await sleep(expectedMs - EARLY_MS);
    const start = performance.now();
    while (!isDone && !globalThis.document?.hidden) {
      if (NEEDS_SUBMITS) device.queue.submit([]);
      device.pushErrorScope("validation");
      await device.popErrorScope();
      const waited = performance.now() - start;
      if (waited > EAGER_MS) await sleep(waited / 8);
    }
  };
  done.then(settle, settle);
  if (IS_BROWSER) poll().catch(ignore);
  return done;
}
