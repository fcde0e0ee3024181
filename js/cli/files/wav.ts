// A WAV file becomes a model's waveform.
import { WaveFile } from "wavefile";
import { invalidInput, wrapError } from "../../errors.js";
import { quantize } from "../../index.js";
import { countOf } from "../../tensors/dtypes.js";
import { mismatch } from "../../tensors/values.js";
import type { Shaped, TensorInfo } from "../../types.js";
import { note, rounded } from "../terminal.js";

const [PCM, FLOAT, A_LAW, MU_LAW, EXTENSIBLE] = [1, 3, 6, 7, 0xfffe];

interface Format {
  audioFormat: number;
  subformat: number[];
  numChannels: number;
  sampleRate: number;
  bitsPerSample: number;
}

export const isWav = (file: Buffer): boolean => file.toString("latin1", 8, 12) === "WAVE";

/** From -1 to 1, with the channels interleaved. */
function samplesOf(wav: WaveFile): Float32Array | Float64Array {
  const { audioFormat, subformat, bitsPerSample } = wav.fmt as Format;
  const encoding = audioFormat === EXTENSIBLE ? subformat[0] : audioFormat;
  if (encoding === FLOAT && bitsPerSample === 32 && audioFormat === EXTENSIBLE) {
    // wavefile would read these as integers.
    return new Float32Array(new Uint8Array((wav.data as { samples: Uint8Array }).samples).buffer);
  }
  if (encoding === FLOAT) return wav.getSamples(true);
  if (audioFormat === A_LAW) wav.fromALaw();
  else if (audioFormat === MU_LAW) wav.fromMuLaw();
  else if (encoding !== PCM) throw invalidInput("its sound is compressed: save it as PCM");
  const bits = 8 * Math.ceil(Number(wav.bitDepth) / 8);
  const silence = bits === 8 ? 128 : 0;
  return wav.getSamples(true).map((sample) => (sample - silence) / 2 ** (bits - 1));
}

/** The mean of the channels. */
function readMono(file: Buffer): { samples: Float64Array; rate: number } {
  try {
    const wav = new WaveFile(file);
    const { numChannels, sampleRate } = wav.fmt as Format;
    const interleaved = samplesOf(wav);
    const samples = new Float64Array(Math.floor(interleaved.length / numChannels));
    interleaved.forEach(
      (sample, i) => (samples[Math.floor(i / numChannels)] += sample / numChannels),
    );
    if (samples.length === 0) throw invalidInput("it has no samples");
    if (numChannels > 1) note(`The sound's ${numChannels} channels are averaged`);
    return { samples, rate: sampleRate };
  } catch (error) {
    throw wrapError("invalid_input", "it is damaged", error);
  }
}

function resample(samples: Float64Array, from: number, to: number): Float64Array {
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

export function readWav(file: Buffer, info: TensorInfo, wantedRate = info.sampleRate): Shaped {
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
  const { samples, rate } = readMono(file);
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
