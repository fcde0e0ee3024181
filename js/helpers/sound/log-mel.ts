// Whisper's features: section 2.2 of Radford et al., "Robust Speech Recognition via Large-Scale Weak
// Supervision", with the details of Transformers' WhisperFeatureExtractor.
import { invalidInput, kindOf, wrapError } from "../../errors.js";
import { mismatch } from "../../tensors/values.js";
import type { LogMelOptions, SoundSource, Tensor, TensorInfo } from "../../types.js";
import { checkInfo, tensorOf } from "../quantization.js";
import { type FilterShape, latestOf } from "./filter-bank.js";
import { checkLength, checkRate, withSamples } from "./source.js";

const MAX_WINDOW = 4096;
const LEAST_POWER = 1e-10;
/** Powers of ten below the loudest value. Anything quieter is raised to that. */
const DYNAMIC_RANGE = 8;
/** So that the spectrum of a long sound is never held whole. */
const FRAMES_AT_A_TIME = 256;

const binsOf = (windowLength: number): number => Math.floor(windowLength / 2) + 1;

/** The discrete Fourier transform in a periodic Hann window: each bin's real and imaginary part. */
function fourier(windowLength: number): FilterShape {
  const angles = Float64Array.from(
    { length: windowLength },
    (_, i) => (2 * Math.PI * i) / windowLength,
  );
  const waves = [angles.map(Math.cos), angles.map(Math.sin)];
  return {
    rows: 2 * binsOf(windowLength),
    taps: windowLength,
    weightOf: (row, tap) =>
      (0.5 - 0.5 * waves[0][tap]) * waves[row % 2][((row >> 1) * tap) % windowLength],
  };
}

// Slaney's mel scale is linear up to 1 kHz, which is 15 mel. From there, 27 mel are a factor of 6.4.
const toMel = (hertz: number): number =>
  hertz < 1000 ? (15 * hertz) / 1000 : 15 + (27 * Math.log(hertz / 1000)) / Math.log(6.4);
const toHertz = (mel: number): number =>
  mel < 15 ? (1000 * mel) / 15 : 1000 * 6.4 ** ((mel - 15) / 27);

/** Triangles of equal area, from 0 to the Nyquist frequency. */
function melTriangles(bands: number, windowLength: number, rate: number): FilterShape {
  const step = toMel(rate / 2) / (bands + 1);
  const edges = Array.from({ length: bands + 2 }, (_, i) => toHertz(i * step));
  return {
    rows: bands,
    taps: binsOf(windowLength),
    weightOf(band, bin) {
      const [low, peak, high] = [edges[band], edges[band + 1], edges[band + 2]];
      const hertz = (bin * rate) / windowLength;
      const height = Math.min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      return (Math.max(height, 0) * 2) / (high - low);
    },
  };
}

const fourierBank = /* @__PURE__ */ latestOf(fourier);
const melBank = /* @__PURE__ */ latestOf(melTriangles);

/** The samples, with silence up to `length`, and then mirrored for `margin` samples at each end. */
function mirrored(samples: Float32Array, length: number, margin: number): Float32Array {
  const padded = new Float32Array(length + 2 * margin);
  padded.set(samples, margin);
  for (let i = 1; i <= margin; i++) {
    padded[margin - i] = samples[i] ?? 0;
    padded[margin + length - 1 + i] = samples[length - 1 - i] ?? 0;
  }
  return padded;
}

/** As [bands, frames], of a sound that is padded to `length`. Frame t is centred on sample t * hop. */
function logPowers(
  samples: Float32Array,
  length: number,
  bands: number,
  { sampleRate, windowLength, hopLength }: Required<LogMelOptions>,
): Float32Array {
  const [margin, bins] = [windowLength >> 1, binsOf(windowLength)];
  const signal = mirrored(samples, length, margin);
  const frames = Math.floor(length / hopLength);
  const heard = Math.min(frames, Math.ceil((samples.length + margin) / hopLength));
  const logs = new Float32Array(bands * frames).fill(Math.log10(LEAST_POWER));
  for (let first = 0; first < heard; first += FRAMES_AT_A_TIME) {
    const count = Math.min(FRAMES_AT_A_TIME, heard - first);
    const rest = signal.subarray(first * hopLength);
    const spectrum = fourierBank(windowLength).apply(rest, hopLength, 2 * bins * count);
    const powers = new Float32Array(bins * count);
    for (let i = 0; i < powers.length; i++) {
      powers[i] = spectrum[2 * i] * spectrum[2 * i] + spectrum[2 * i + 1] * spectrum[2 * i + 1];
    }
    const mel = melBank(bands, windowLength, sampleRate).apply(powers, bins, bands * count);
    for (let band = 0; band < bands; band++) {
      for (let frame = 0; frame < count; frame++) {
        const power = Math.max(mel[frame * bands + band], LEAST_POWER);
        logs[band * frames + first + frame] = Math.log10(power);
      }
    }
  }
  return logs;
}

/** In place, to about -1 to 1. */
function normalize(logs: Float32Array): Float32Array {
  let loudest = -Infinity;
  for (let i = 0; i < logs.length; i++) loudest = Math.max(loudest, logs[i]);
  if (!Number.isFinite(loudest)) throw invalidInput("The sound's samples are far outside -1 to 1");
  const floor = loudest - DYNAMIC_RANGE;
  for (let i = 0; i < logs.length; i++) logs[i] = (Math.max(logs[i], floor) + 4) / 4;
  return logs;
}

function checkOptions(info: TensorInfo, options: LogMelOptions): Required<LogMelOptions> {
  const { sampleRate = info.sampleRate ?? 16_000, windowLength = 400, hopLength = 160 } = options;
  const isWithin = (value: number, most: number): boolean =>
    Number.isInteger(value) && value >= 1 && value <= most;
  if (!isWithin(windowLength, MAX_WINDOW) || !isWithin(hopLength, windowLength)) {
    const rule = `1 <= hopLength <= windowLength <= ${MAX_WINDOW}`;
    throw invalidInput(`hopLength and windowLength must be whole numbers, with ${rule}`);
  }
  return { sampleRate: checkRate("The model's sampleRate", sampleRate), windowLength, hopLength };
}

/**
 * Makes a log-mel spectrogram for an input of [1, bands, frames]. With no options it is Whisper's.
 * The sound is cut or padded with silence to a fixed number of frames.
 */
export async function logMel(
  sound: SoundSource,
  info: TensorInfo,
  options?: LogMelOptions,
): Promise<Tensor> {
  try {
    checkInfo(info);
    const settings = checkOptions(info, options ?? {});
    const { sampleRate, windowLength, hopLength } = settings;
    const [batch, bands, frames] = info.shape;
    const bins = binsOf(windowLength);
    if (info.shape.length !== 3 || Math.abs(batch) !== 1 || bands < 1 || bands > bins || !frames) {
      throw mismatch(info, `a spectrogram needs [1, bands, frames], with 1 to ${bins} bands`);
    }
    const most = frames === -1 ? Infinity : frames * hopLength;
    return await withSamples(sound, sampleRate, most, (samples) => {
      const length = frames === -1 ? Math.max(samples.length, hopLength) : most;
      const shape = [1, bands, Math.floor(length / hopLength)];
      checkLength(Math.max(length, bands * shape[2]));
      return tensorOf(normalize(logPowers(samples, length, bands, settings)), shape, info);
    });
  } catch (error) {
    throw wrapError("invalid_input", `Could not make a tensor of ${kindOf(sound)}`, error);
  }
}
