import type { Platform } from "./platform.js";

// A browser may refuse a worker without a word.
const WORKER_START_MS = 5000;

async function greet(url: string | URL, greeting: unknown): Promise<Worker> {
  // As a module, because Vite's server adds imports to the scripts that it serves.
  const worker = new Worker(url, { type: "module" });
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    await new Promise((resolve, reject) => {
      timer = setTimeout(reject, WORKER_START_MS);
      worker.onmessage = resolve;
      worker.onerror = (event) => {
        event.preventDefault();
        reject(new Error(event.message));
      };
      worker.postMessage(greeting);
    });
    return worker;
  } catch (error) {
    worker.terminate();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

async function greetBlob(script: Blob | BufferSource, greeting: unknown): Promise<Worker> {
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  return greet(url, greeting).finally(() => URL.revokeObjectURL(url));
}

export const platform: Platform = {
  cores: () => navigator.hardwareConcurrency,
  canShareMemory: () => globalThis.crossOriginIsolated,
  modelWorker: "flatrun-worker.js",
  absolute: (location) => new Request(location).url,

  async importScript(script) {
    const run = (url: string): Promise<unknown> =>
      import(/* webpackIgnore: true */ /* @vite-ignore */ url);
    if (typeof script === "string") return run(script);
    const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    return run(url).finally(() => URL.revokeObjectURL(url));
  },

  listen(worker, onMessage, onDeath) {
    (worker as Worker).onmessage = ({ data }) => onMessage(data);
    (worker as Worker).onerror = (worker as Worker).onmessageerror = onDeath;
  },

  async startWorker(script, greeting) {
    if (typeof script !== "string" && !(script instanceof URL)) return greetBlob(script, greeting);
    // A script on another origin, or one served without the isolation headers, starts from a copy.
    const greetCopy = async () => greetBlob(await (await fetch(script)).blob(), greeting);
    const isOwn = platform.absolute(script).startsWith(`${origin}/`);
    return isOwn ? greet(script, greeting).catch(greetCopy) : greetCopy();
  },
};
