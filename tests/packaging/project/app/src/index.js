// The app that Vite and webpack bundle.
import { load } from "flatrun";
import "../../sums.js";
import "../../talk.js";

globalThis.check = async (options, { inOwnWorker, talks } = {}) => {
  if (talks) {
    const { loadLanguageModel } = await import("flatrun/text");
    return runTalk(loadLanguageModel, "/tiny.litertlm", options);
  }
  return inOwnWorker
    ? askForSums(new Worker(new URL("./worker.js", import.meta.url), { type: "module" }), options)
    : runSums(load, "/sums.tflite", options);
};
