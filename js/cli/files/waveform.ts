// Fits a sound to one of a model's inputs. A note tells of each change.
import { audioToTensor, logMel } from "../../index.js";
import type { Recording } from "../../node/sound/wav.js";
import { countOf } from "../../tensors/dtypes.js";
import type { Tensor, TensorInfo } from "../../types.js";
import { note, rounded } from "../terminal.js";

export interface SoundFlags {
  sampleRate?: number;
  logMel?: boolean;
}

export async function fitSound(
  sound: Recording,
  info: TensorInfo,
  flags: SoundFlags,
): Promise<Tensor> {
  if (sound.channels > 1) note(`The sound's ${sound.channels} channels are averaged`);
  if (flags.logMel) return logMel(sound, info, { sampleRate: flags.sampleRate });

  const wanted = flags.sampleRate ?? info.sampleRate;
  const sampleRate = wanted ?? (info.damagedMetadata ? undefined : sound.sampleRate);
  const tensor = await audioToTensor(sound, info, { sampleRate });
  if (!wanted) {
    note(`The model does not say its --sample-rate, so the sound stays at ${sampleRate} Hz`);
  } else if (wanted !== sound.sampleRate) {
    note(`The sound is resampled from ${sound.sampleRate} to ${wanted} Hz`);
  }
  const given = sound.samples.length / sound.sampleRate;
  const taken = countOf(tensor.shape) / sampleRate!;
  if (Math.abs(given - taken) * sampleRate! > 0.999) {
    const change = given > taken ? "cut" : "padded with silence";
    note(`The sound, of ${rounded(given)} s, is ${change} to the model's ${rounded(taken)} s`);
  }
  return tensor;
}
