// Writes input files from their formats' definitions.
import { saved } from "../../js/support/scripts.mjs";
import { bytesOf } from "./client.mjs";

let count = 0;

/** `shape` is a Python tuple. */
export function npy(descr, shape, data, isFortran = false) {
  const header = `{'descr': '${descr}', 'fortran_order': ${isFortran ? "True" : "False"}, 'shape': ${shape}, }`;
  const head = Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header.padEnd(117)}\n`, "latin1");
  return saved(`${count++}.npy`, Buffer.concat([head, bytesOf(data)]));
}

export const json = (text) => saved(`${count++}.json`, text);

/** Floats get the extensible header, as from ffmpeg. `encoding` is any other samples' tag. It claims `cues`, and has none. */
export function wav(samples, { channels = 1, rate = 16_000, encoding = 1, cues = 0 } = {}) {
  const size = samples.BYTES_PER_ELEMENT;
  const isFloat = samples instanceof Float32Array;
  const chunk = (id, ...parts) => {
    const body = Buffer.concat(parts.map(bytesOf));
    return Buffer.concat([Buffer.from(id), bytesOf(Uint32Array.of(body.length)), body]);
  };
  const extension = Buffer.from("1600200000000000" + "0300000000001000800000aa00389b71", "hex");
  const format = chunk(
    "fmt ",
    Uint16Array.of(isFloat ? 0xfffe : encoding, channels),
    Uint32Array.of(rate, rate * channels * size),
    Uint16Array.of(channels * size, 8 * size),
    isFloat ? extension : Buffer.of(),
  );
  return saved(
    `${count++}.wav`,
    chunk(
      "RIFF",
      Buffer.from("WAVE"),
      format,
      chunk("cue ", Uint32Array.of(cues)),
      chunk("data", samples),
    ),
  );
}
