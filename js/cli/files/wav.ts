// WAV files.
import { WaveFile } from "wavefile";
import { invalidInput, wrapError } from "../../errors.js";
import { checkLimit, MAX_ARRAY_VALUES, SAMPLE_RATES } from "../limits.js";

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

export interface Sound {
  /** From -1 to 1, with the channels interleaved. */
  samples: Float32Array | Float64Array;
  channels: number;
  rate: number;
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
    if (SOUND_CHUNKS.includes(id) && !kept.has(id)) kept.set(id, file.subarray(start, end));
    start = end;
  }
  return Buffer.concat([file.subarray(0, RIFF_HEADER_BYTES), ...kept.values()]);
}

function samplesOf(wav: WaveFile): Sound["samples"] {
  const { audioFormat, subformat, bitsPerSample } = wav.fmt as Format;
  const { samples: bytes } = wav.data as { samples: Uint8Array };
  const encoding = audioFormat === EXTENSIBLE ? subformat[0] : audioFormat;
  const size = Math.ceil(bitsPerSample / 8);
  if (!SAMPLE_BYTES[encoding]) throw invalidInput("its sound is compressed: save it as PCM");
  if (!SAMPLE_BYTES[encoding].includes(size)) {
    throw invalidInput(`its samples have ${bitsPerSample} bits: save it as 16-bit PCM`);
  }
  checkLimit(Math.floor(bytes.length / size), MAX_ARRAY_VALUES, "samples");
  if (encoding === FLOAT && size === 4 && audioFormat === EXTENSIBLE) {
    // wavefile would read these as integers.
    return new Float32Array(new Uint8Array(bytes).buffer);
  }
  if (encoding === FLOAT) return wav.getSamples(true);
  if (encoding === A_LAW) wav.fromALaw();
  if (encoding === MU_LAW) wav.fromMuLaw();
  const bits = encoding === PCM ? 8 * size : 16;
  const silence = bits === 8 ? 128 : 0;
  return wav.getSamples(true).map((sample) => (sample - silence) / 2 ** (bits - 1));
}

export function readWav(file: Buffer): Sound {
  try {
    const wav = new WaveFile(soundChunksOf(file));
    const { numChannels: channels, sampleRate: rate } = wav.fmt as Format;
    const [least, most] = SAMPLE_RATES;
    if (channels === 0) throw invalidInput("it has no channels");
    if (rate < least || rate > most) {
      throw invalidInput(`its rate is ${rate} Hz, not from ${least} to ${most}`);
    }
    return { samples: samplesOf(wav), channels, rate };
  } catch (error) {
    throw wrapError("invalid_input", "it is damaged", error);
  }
}
