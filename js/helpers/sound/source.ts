// Every kind of sound becomes mono samples at one rate.
import { invalidInput, kindOf, overLimit } from "../../errors.js";
import type { Sound, SoundSource } from "../../types.js";
import { resample, samplesNeeded } from "./resample.js";

/** The least and the most, in hertz. */
export const SAMPLE_RATES = [1000, 768_000] as const;
/** At the model's rate: 70 minutes at 16 kHz. */
export const MAX_SAMPLES = 2 ** 26;

export function checkRate(name: string, rate: number): number {
  const [least, most] = SAMPLE_RATES;
  if (Number.isInteger(rate) && rate >= least && rate <= most) return rate;
  throw invalidInput(`${name} is ${String(rate)} Hz, not a whole number from ${least} to ${most}`);
}

export function checkLength(samples: number): void {
  if (samples > MAX_SAMPLES) throw overLimit(`${samples} samples; the most is ${MAX_SAMPLES}`);
}

function averageChannels(sound: AudioBuffer): Sound {
  const { length, numberOfChannels, sampleRate } = sound;
  const samples = new Float32Array(length);
  for (let channel = 0; channel < numberOfChannels; channel++) {
    const data = sound.getChannelData(channel);
    for (let i = 0; i < length; i++) samples[i] += data[i] / numberOfChannels;
  }
  return { samples, sampleRate };
}

/** A browser resamples as it decodes, and does not say what the file's own rate was. */
async function decode(file: Blob, rate: number): Promise<AudioBuffer> {
  if (!globalThis.OfflineAudioContext) {
    const advice = "give { samples, sampleRate }, as readAudio of flatrun/node does";
    throw invalidInput(`Only a page can decode a sound's ${kindOf(file)}: ${advice}`);
  }
  return new OfflineAudioContext(1, 1, rate).decodeAudioData(await file.arrayBuffer());
}

/** The sound at `rate`, up to `most` samples. It may view the caller's memory. */
function samplesAt(source: Sound | AudioBuffer, rate: number, most: number): Float32Array {
  const sound = kindOf(source) === "AudioBuffer" ? averageChannels(source as AudioBuffer) : source;
  const { samples, sampleRate } = (sound ?? {}) as Sound;
  if (kindOf(samples) !== "Float32Array") {
    const given = samples ? `samples in ${kindOf(samples)}` : kindOf(source);
    const kinds = "{ samples: Float32Array, sampleRate }, or in a page a Blob or an AudioBuffer";
    throw invalidInput(`A sound is ${kinds}, not ${given}`);
  }
  checkRate("The sound's sampleRate", sampleRate);
  if (samples.length === 0) throw invalidInput("The sound has no samples");
  const count = Math.min(Math.ceil((samples.length * rate) / sampleRate), most);
  checkLength(count);
  const used = samples.subarray(0, samplesNeeded(count, sampleRate, rate));
  for (let i = 0; i < used.length; i++) {
    if (!Number.isFinite(used[i])) throw invalidInput(`The sound's sample ${i} is ${used[i]}`);
  }
  return resample(used, sampleRate, rate, count);
}

/** Gives `use` the sound at `rate`, up to `most` samples. Unless it is a file, that is at once. */
export async function withSamples<T>(
  source: SoundSource,
  rate: number,
  most: number,
  use: (samples: Float32Array) => T,
): Promise<T> {
  const isFile = ["Blob", "File"].includes(kindOf(source));
  const sound = isFile ? await decode(source as Blob, rate) : (source as Sound | AudioBuffer);
  return use(samplesAt(sound, rate, most));
}
