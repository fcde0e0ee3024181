// WAV files become mono samples. Errors speak of the file as "it".
import { WaveFile } from "wavefile";
import { invalidInput, overLimit, wrapError } from "../../errors.js";
import { wrongKind } from "../../file-kind.js";
import { checkRate } from "../../helpers/sound/source.js";
import type { Sound } from "../../types.js";

/** Of all channels together: 25 minutes of stereo at 44.1 kHz. */
const MAX_SAMPLES = 2 ** 27;

const [PCM, FLOAT, A_LAW, MU_LAW, EXTENSIBLE] = [1, 3, 6, 7, 0xfffe];
/** The sizes of a sample, in bytes, by encoding. */
const SAMPLE_BYTES: Partial<Record<number, number[]>> = {
  [PCM]: [1, 2, 3, 4],
  [FLOAT]: [4, 8],
  [A_LAW]: [1],
  [MU_LAW]: [1],
};
const RIFF_HEADER_BYTES = 12;
const SOUND_CHUNKS = ["ds64", "fmt ", "data"];

interface Format {
  audioFormat: number;
  subformat: number[];
  numChannels: number;
  sampleRate: number;
  bitsPerSample: number;
}

export interface Recording extends Sound {
  /** How many were averaged. */
  channels: number;
}

export const isWav = (file: Buffer): boolean => file.toString("latin1", 8, 12) === "WAVE";

/** wavefile trusts the counts in other chunks, such as a list of cues, and would fill the memory. */
function soundChunksOf(file: Buffer): Buffer {
  const isBigEndian = file.toString("latin1", 0, 4) === "RIFX";
  const kept = new Map<string, Buffer>();
  for (let start = RIFF_HEADER_BYTES; start + 8 <= file.length;) {
    const id = file.toString("latin1", start, start + 4);
    const size = isBigEndian ? file.readUInt32BE(start + 4) : file.readUInt32LE(start + 4);
    const end = start + 8 + size + (size % 2);
    if (id === "data" && size === 0 && file.readUInt32LE(4) <= start) {
      // A recorder that was stopped has filled in neither this size nor the file's.
      kept.set(id, Buffer.from(file.subarray(start)).fill(0xff, 4, 8));
      break;
    }
    if (SOUND_CHUNKS.includes(id) && !kept.has(id)) kept.set(id, file.subarray(start, end));
    start = end;
  }
  return Buffer.concat([file.subarray(0, RIFF_HEADER_BYTES), ...kept.values()]);
}

/** The samples of all channels, interleaved, with their value in silence and their full scale. */
function samplesOf(wav: WaveFile): [ArrayLike<number>, silence: number, scale: number] {
  const { audioFormat, subformat, bitsPerSample } = wav.fmt as Format;
  const data = wav.data as { samples: Uint8Array };
  const encoding = audioFormat === EXTENSIBLE ? subformat[0] : audioFormat;
  const size = Math.ceil(bitsPerSample / 8);
  if (!SAMPLE_BYTES[encoding]) throw invalidInput("its sound is compressed: save it as PCM");
  if (!SAMPLE_BYTES[encoding].includes(size)) {
    throw invalidInput(`its samples have ${bitsPerSample} bits: save it as 16-bit PCM`);
  }
  const count = Math.floor(data.samples.length / size);
  if (count > MAX_SAMPLES) throw overLimit(`it has ${count} samples; the most is ${MAX_SAMPLES}`);
  // A recorder that was stopped may have left part of a sample.
  data.samples = data.samples.subarray(0, count * size);

  // wavefile is slow for the commonest kind, and takes the floats of an extensible file for integers.
  const type =
    encoding === FLOAT ? (size === 4 ? Float32Array : Float64Array) : size === 2 && Int16Array;
  const scale = encoding === FLOAT ? 1 : 2 ** ((encoding === PCM ? 8 * size : 16) - 1);
  if (type && wav.container !== "RIFX") {
    const bytes = data.samples.byteOffset % size ? new Uint8Array(data.samples) : data.samples;
    return [new type(bytes.buffer as ArrayBuffer, bytes.byteOffset, count), 0, scale];
  }
  if (encoding === A_LAW) wav.fromALaw();
  if (encoding === MU_LAW) wav.fromMuLaw();
  return [wav.getSamples(true, Float32Array), scale === 128 ? 128 : 0, scale];
}

function toMono(wav: WaveFile, channels: number): Float32Array {
  const [samples, silence, scale] = samplesOf(wav);
  const mono = new Float32Array(Math.floor(samples.length / channels));
  for (let i = 0, at = 0; i < mono.length; i++) {
    let sum = 0;
    for (let channel = 0; channel < channels; channel++) sum += samples[at++] - silence;
    mono[i] = sum / (channels * scale);
  }
  return mono;
}

export function decodeWav(file: Buffer): Recording {
  if (!isWav(file))
    throw invalidInput(`it is ${wrongKind(file, "a WAV file") ?? "not a WAV file"}`);
  try {
    const wav = new WaveFile(soundChunksOf(file));
    const { numChannels: channels, sampleRate } = wav.fmt as Format;
    if (channels === 0) throw invalidInput("it has no channels");
    checkRate("its rate", sampleRate);
    const samples = toMono(wav, channels);
    if (samples.length === 0) throw invalidInput("it has no samples");
    return { samples, sampleRate, channels };
  } catch (error) {
    throw wrapError("invalid_input", "it is damaged", error);
  }
}
