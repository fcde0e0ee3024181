import type { Sound } from "../../types.js";
import { decodeFile } from "../file.js";
import type { FileSource } from "../types.js";
import { decodeWav } from "./wav.js";

/** Decodes a WAV file at its own rate, and averages its channels. */
export async function readAudio(source: FileSource): Promise<Sound> {
  const { samples, sampleRate } = await decodeFile(source, "sound", decodeWav);
  return { samples, sampleRate };
}
