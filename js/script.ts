// flatrun.min.js. No bundler drops what a page does not use of it, so the sound helpers are fetched
// on demand.
import type { SoundModule } from "./helpers/sound/script.js";
import { importModule } from "./runtime/assets.js";
import type { Sound } from "./types.js";

export * from "./index.js";

let loaded: SoundModule | undefined;

const onDemand = (name: keyof SoundModule): SoundModule["logMel"] =>
  async function (sound, ...rest) {
    // The caller may refill its buffer while the script loads.
    const { samples, sampleRate } = (sound ?? {}) as Sound;
    if (!loaded && samples?.slice) sound = { samples: samples.slice(), sampleRate };
    loaded ??= await importModule<SoundModule>("sound");
    return loaded[name](sound, ...rest);
  };

export const audioToTensor = onDemand("audioToTensor");
export const logMel = onDemand("logMel");
