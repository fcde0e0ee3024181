// Runs a decode step, and turns its logits into the next token.
import type { InputRecord, Runner } from "../types.js";
import { sample, type Sampling } from "./sample.js";

/** `uniform` is a random number from 0 up to 1. */
export async function pickToken(
  decode: Runner,
  inputs: InputRecord,
  sampling: Sampling,
  uniform: number,
): Promise<number> {
  const { logits } = await decode.run(inputs);
  return sample(logits.data as Float32Array, sampling, uniform);
}
