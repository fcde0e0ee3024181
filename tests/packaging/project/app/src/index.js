// The app that Vite and webpack bundle.
import { load } from "flatrun";
import "../../sums.js";

globalThis.check = (options, { inOwnWorker } = {}) =>
  inOwnWorker
    ? askForSums(new Worker(new URL("./worker.js", import.meta.url), { type: "module" }), options)
    : runSums(load, "/sums.tflite", options);
