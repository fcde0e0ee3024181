import { MAX_THREADS } from "../options.js";

/** Other runtimes take any number, and programs pass such as `hardwareConcurrency / 2`. */
export function threadsFrom(numThreads = -1): number {
  return numThreads < 0 ? -1 : Math.min(Math.floor(numThreads) || 1, MAX_THREADS);
}
