// Fits a sound to one of a model's inputs. A note tells of each change.
import { WaveFile } from "wavefile";
import { invalidInput } from "../../errors.js";
import { quantize } from "../../index.js";
import { countOf } from "../../tensors/dtypes.js";
import { mismatch } from "../../tensors/values.js";
import type { Shaped, TensorInfo } from "../../types.js";
import { checkLimit, MAX_ARRAY_VALUES } from "../limits.js";
import { note, rounded } from "../terminal.js";
import type { Sound } from "./wav.js";

function toMono({ samples, channels }: Sound): Float64Array {
  const mono = new Float64Array(Math.floor(samples.length / channels));
  if (mono.length === 0) throw invalidInput("it has no samples");
  samples.forEach((sample, i) => (mono[Math.floor(i / channels)] += sample / channels));
  if (channels > 1) note(`The sound's ${channels} channels are averaged`);
  return mono;
}

function resample(samples: Float64Array, from: number, to: number): Float64Array {
  checkLimit(Math.ceil((samples.length * to) / from), MAX_ARRAY_VALUES, `samples at ${to} Hz`);
  const wav = new WaveFile();
  wav.fromScratch(1, from, "64", samples);
  wav.toSampleRate(to);
  note(`The sound is resampled from ${from} to ${to} Hz`);
  return wav.getSamples();
}

/** Cuts it, or pads it with silence. */
function toLength(samples: Float64Array, length: number, rate: number): Float64Array {
  if (samples.length === length) return samples;
  const change = samples.length > length ? "cut" : "padded with silence";
  const seconds = (count: number): string => `${rounded(count / rate)} s`;
  note(`The sound, of ${seconds(samples.length)}, is ${change} to the model's ${seconds(length)}`);
  const fitted = new Float64Array(length);
  fitted.set(samples.subarray(0, length));
  return fitted;
}

export function fitSound(sound: Sound, info: TensorInfo, wantedRate = info.sampleRate): Shaped {
  const takesPcm = info.dtype === "int16";
  if (
    !(takesPcm || info.dtype.includes("float")) ||
    info.shape.filter((dim) => dim > 1).length > 1
  ) {
    throw mismatch(
      info,
      "a WAV file needs an input that takes a mono waveform, as floats or int16",
    );
  }
  const [samples, rate] = [toMono(sound), sound.rate];
  if (!wantedRate && info.damagedMetadata) {
    throw mismatch(info, "the metadata that would say its rate is damaged: give --sample-rate");
  }
  if (!wantedRate)
    note(`The model does not say its --sample-rate, so the sound stays at ${rate} Hz`);
  const resampled =
    wantedRate && wantedRate !== rate ? resample(samples, rate, wantedRate) : samples;

  // A dynamic batch is 1, and the samples lie along the fixed axis or else the last dynamic one.
  const shape = info.unknownRank ? [-1] : [...info.shape];
  if (!shape.some((dim) => dim > 1) && shape.includes(-1))
    shape[shape.lastIndexOf(-1)] = resampled.length;
  const settled = shape.map(Math.abs);
  const waveform = toLength(resampled, countOf(settled), wantedRate ?? rate);
  const fullScale = takesPcm ? { scales: [2 ** -15], zeroPoints: [0], axis: 0 } : undefined;
  const quantization = info.quantization ?? fullScale;
  return quantize(waveform, { ...info, shape: settled, unknownRank: undefined, quantization });
}
