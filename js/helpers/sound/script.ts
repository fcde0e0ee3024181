// flatrun-sound.js, which flatrun.min.js loads for the first sound. The other builds hold this code.
import { logMel } from "./log-mel.js";
import { audioToTensor } from "./waveform.js";

const soundModule = { audioToTensor, logMel };

export type SoundModule = typeof soundModule;

Object.assign(globalThis, { [Symbol.for("flatrun.sound")]: soundModule });
