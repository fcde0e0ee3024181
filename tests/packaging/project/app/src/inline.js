import { load } from "flatrun/inline";
import { loadLanguageModel } from "flatrun/text/inline";
import "../../sums.js";
import "../../talk.js";

globalThis.check = (options, { talks } = {}) =>
  talks
    ? runTalk(loadLanguageModel, "/tiny.litertlm", options)
    : runSums(load, "/sums.tflite", options);
