import { Worker } from "node:worker_threads";

const HANG_SECONDS = 30;

/** Judges trials in a worker, which is replaced after a fault. */
export class Watchdog {
  /** @type {Worker | undefined} */
  #worker;

  /** @param {import("./judge.mjs").Trial} trial */
  async judge(trial) {
    this.#worker ??= new Worker(new URL("judge.mjs", import.meta.url));
    const worker = this.#worker;
    let timer;
    /** @type {import("./judge.mjs").Verdict} */
    const verdict = await new Promise((resolve) => {
      // Ticks, so that the time for which the process was suspended does not count.
      let ticks = 0;
      const hang = { outcome: "hung", fault: `no outcome in ${HANG_SECONDS} s` };
      timer = setInterval(() => ++ticks > HANG_SECONDS && resolve(hang), 1000);
      worker.removeAllListeners("error").once("message", resolve);
      worker.once("error", ({ message }) => resolve({ outcome: "crashed", fault: message }));
      worker.postMessage(trial);
    });
    clearInterval(timer);
    if (verdict.fault) await this.stop();
    return verdict;
  }

  async stop() {
    await this.#worker?.terminate();
    this.#worker = undefined;
  }
}
