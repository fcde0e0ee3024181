// A graph that turns a token into the row that the decoder takes in its place.
import { quote } from "../../errors.js";
import { countOf } from "../../tensors/dtypes.js";
import type { Model, Runner, TensorInfo } from "../../types.js";
import { invalidModel } from "../errors.js";

export interface Embedder {
  embed(token: number): Promise<Float32Array | Uint16Array>;
  /** An array for this many values. */
  allocate(length: number): Float32Array | Uint16Array;
}

/** It is a look-up, so the signature for one token serves a prompt too, with no padding. */
export function embedderFor(input: TensorInfo, graph: Model | undefined): Embedder {
  if (!graph) throw invalidModel(`it takes ${quote(input.name)}, but has no embedder for them`);
  const fits = ({ inputs, outputs }: Runner): boolean =>
    inputs.length === 1 &&
    countOf(inputs[0].shape.map(Math.abs)) === 1 &&
    outputs.length === 1 &&
    countOf(outputs[0].shape.map(Math.abs)) === countOf(input.shape) &&
    // A run converts float32 to float16, but not the reverse.
    ["float32", input.dtype].includes(outputs[0].dtype);
  const runner = [...Object.values(graph.signatures), graph].find(fits);
  if (!runner) throw invalidModel(`its embedder does not give ${quote(input.name)} for one token`);
  const array = runner.outputs[0].dtype === "float32" ? Float32Array : Uint16Array;
  return {
    embed: async (token) => (await runner.run(Int32Array.of(token)))[0].data as Float32Array,
    allocate: (length) => new array(length),
  };
}
