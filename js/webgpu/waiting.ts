// A browser looks for finished work on the GPU only now and then: Chromium every few milliseconds,
// Firefox far less often. Any trip to its GPU process makes it look, and an empty error scope is one.
import { ignore } from "../abort.js";

/** Trips follow one another for this long, from a little before the work should be done. */
const EAGER_MS = 6;
const EARLY_MS = 4;

/** Node and Deno call WebGPU directly, and their trips would keep the event loop from the answer. */
export const IS_BROWSER = "isSecureContext" in globalThis && !("Deno" in globalThis);

const sleep = (ms: number): Promise<void> => new Promise((wake) => setTimeout(wake, ms));

/** `done` itself, sooner. A hidden page makes no trips, and a long wait makes few. */
export function hastened<T>(device: GPUDevice, done: Promise<T>, expectedMs = 0): Promise<T> {
  let isDone = false;
  const settle = (): boolean => (isDone = true);
  const poll = async (): Promise<void> => {
    if (expectedMs > EARLY_MS + 1) await sleep(expectedMs - EARLY_MS);
    const start = performance.now();
    while (!isDone && !globalThis.document?.hidden) {
      device.pushErrorScope("validation");
      await device.popErrorScope();
      const waited = performance.now() - start;
      if (waited > EAGER_MS) await sleep(waited / 8);
    }
  };
  done.then(settle, settle);
  if (IS_BROWSER && !(globalThis as any).TUNE?.noPoll) poll().catch(ignore);
  return done;
}
