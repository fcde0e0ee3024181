// Answers one inference request.
import { invalidInput, quote } from "../../errors.js";
import type { PoolRunner } from "../../node/types.js";
import type { RunOptions, Tensor } from "../../types.js";
import { scalarsOf, toJson } from "../json.js";
import { toBinary } from "./binary.js";
import { metadataOf, type TensorMetadata, wireShape } from "./datatypes.js";
import { type InferenceRequest, inputsOf, positionOf } from "./request.js";

/** A model has this one version, for the clients that always name one. */
export const MODEL_VERSION = "1";

export interface InferenceResponse {
  json: Buffer;
  /** What follows the JSON, for each output that was wanted as binary data. */
  binary: Buffer[];
}

interface WantedOutput {
  position: number;
  isBinary: boolean;
}

function wantedOutputs(request: InferenceRequest, metadata: TensorMetadata[]): WantedOutput[] {
  const allBinary = request.parameters?.binary_data_output ?? false;
  if (!request.outputs?.length) {
    return metadata.map((_, position) => ({ position, isBinary: allBinary }));
  }
  const seen = new Set<string>();
  return request.outputs.map(({ name, parameters }) => {
    if (seen.has(name)) throw invalidInput(`Output ${quote(name)} is asked for twice`);
    seen.add(name);
    const position = positionOf(name, metadata, "output");
    return { position, isBinary: parameters?.binary_data ?? allBinary };
  });
}

function jsonData(name: string, tensor: Tensor): unknown[] {
  const values = scalarsOf(tensor);
  if (!values.some((value) => value instanceof Uint8Array)) return values;
  throw invalidInput(`Output ${quote(name)} is not UTF-8, so ask for it with binary_data`);
}

export async function infer(
  modelName: string,
  runner: PoolRunner,
  request: InferenceRequest,
  options: RunOptions,
): Promise<InferenceResponse> {
  const metadata = metadataOf(runner.outputs);
  const wanted = wantedOutputs(request, metadata);
  const inputs = inputsOf(request, runner.inputs, metadataOf(runner.inputs));
  const tensors = await runner.run(inputs, options);

  const binary: Buffer[] = [];
  const outputs = wanted.map(({ position, isBinary }) => {
    const tensor = tensors[position];
    const output = { ...metadata[position], shape: wireShape(tensor.dtype, tensor.shape) };
    if (!isBinary) return { ...output, data: jsonData(output.name, tensor) };
    const bytes = toBinary(tensor.data);
    binary.push(bytes);
    return { ...output, parameters: { binary_data_size: bytes.length } };
  });
  const id = request.id ?? undefined;
  const json = toJson({ model_name: modelName, model_version: MODEL_VERSION, id, outputs });
  return { json: Buffer.from(json), binary };
}
