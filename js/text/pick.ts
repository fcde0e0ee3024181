// Runs a decode step, and turns its logits into the next token. A GPU does that where they are.
import type { Draw } from "../engine.js";
import type { InputRecord, Runner, RunOptions } from "../types.js";
import { notFinite, sample, type Sampling } from "./sample.js";

/** `uniform` is a random number from 0 up to 1. */
export async function pickToken(
  decode: Runner,
  inputs: InputRecord,
  sampling: Sampling,
  uniform: number,
): Promise<number> {
  const { index } = decode.outputs.find(({ name }) => name === "logits")!;
  const draw: Draw = { ...sampling, logits: index, uniform };
  const { logits } = await decode.run(inputs, { draw } as RunOptions);
  if (logits.dtype !== "int32") return sample(logits.data as Float32Array, sampling, uniform);
  if (logits.data[0] < 0) throw notFinite();
  return logits.data[0];
}
