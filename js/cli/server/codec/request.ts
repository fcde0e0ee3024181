// Turns the body of an inference request into a run. Large bodies are decoded on a thread.
import * as v from "valibot";
import { invalidInput, quote, quoteAll } from "../../../errors.js";
import { countOf, ENCODINGS, MAX_RANK } from "../../../tensors/dtypes.js";
import { checkShape, toFeed } from "../../../tensors/input.js";
import { packStrings } from "../../../tensors/packing.js";
import { mismatch } from "../../../tensors/values.js";
import type { TensorData, TensorInfo } from "../../../types.js";
import type { PoolTensor } from "../../../worker/protocol.js";
import { parseJson } from "../../json.js";
import { runnerOf, signatureNaming } from "../../signature.js";
import { allocate } from "../memory.js";
import { alignedTail, fromBinary, HEADER_LENGTH } from "./binary.js";
import { isComplex, metadataOf, type TensorMetadata } from "./datatypes.js";
import { type DataArray, scanRequest } from "./scan.js";
import { parseValues } from "./values.js";

export interface EntryTensors {
  inputs: readonly TensorInfo[];
  outputs: readonly TensorInfo[];
}

/** What a request is checked against. It is plain data, which a message can hold. */
export interface ModelTensors extends EntryTensors {
  signatures: Record<string, EntryTensors>;
  anyShape: boolean;
}

export interface WantedOutput {
  position: number;
  isBinary: boolean;
}

export interface Inference {
  id: string | undefined;
  signature: string | undefined;
  /** Checked, and in the model's order. Binary ones may view the body. */
  feeds: PoolTensor[];
  wanted: WantedOutput[];
}

const size = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
/** A parameter of another server's extension, which would change what a tensor means. */
const refused = v.optional(v.never("flatrun does not have this extension"));

const RequestInput = v.object({
  name: v.string(),
  // A complex tensor has one more dimension.
  shape: v.pipe(v.array(size), v.maxLength(MAX_RANK + 1)),
  datatype: v.string(),
  parameters: v.nullish(
    v.object({ binary_data_size: v.nullish(size), shared_memory_region: refused }),
  ),
  data: v.optional(v.unknown()),
});

const RequestOutput = v.object({
  name: v.string(),
  parameters: v.nullish(
    v.object({
      binary_data: v.nullish(v.boolean()),
      classification: refused,
      shared_memory_region: refused,
    }),
  ),
});

const InferenceRequest = v.object({
  id: v.nullish(v.string()),
  parameters: v.nullish(
    v.object({ binary_data_output: v.nullish(v.boolean()), signature: v.nullish(v.string()) }),
  ),
  inputs: v.array(RequestInput),
  outputs: v.nullish(v.array(RequestOutput)),
});

type RequestInput = v.InferOutput<typeof RequestInput>;
type InferenceRequest = v.InferOutput<typeof InferenceRequest>;

function parseEnvelope(envelope: Buffer): InferenceRequest {
  const json = parseJson(envelope, "The request", { rounds: true });
  const { success, output, issues } = v.safeParse(InferenceRequest, json, { abortEarly: true });
  if (success) return output;
  const [issue] = issues;
  const problem = issue.input === undefined ? "it is missing" : issue.message.slice(0, 200);
  throw invalidInput(`${v.getDotPath(issue) ?? "The request"}: ${problem}`);
}

function positionOf(name: string, tensors: readonly TensorMetadata[], kind: string): number {
  const position = tensors.findIndex((tensor) => tensor.name === name);
  if (position >= 0) return position;
  const names = quoteAll(tensors.map((tensor) => tensor.name));
  throw invalidInput(`There is no ${kind} ${quote(name)}; the ${kind}s are ${names}`);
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

/** No value is parsed unless the shape has as many. */
function jsonValues(
  text: Buffer,
  arrays: DataArray[],
  input: RequestInput,
  info: TensorInfo,
): TensorData {
  const { name, shape, data } = input;
  const what = `The data of ${quote(name)}`;
  if (!Array.isArray(data)) throw invalidInput(`${what} must be an array, or be binary`);
  const array = arrays[data[0] as number];
  if (array.shape.length > 1 && array.count > 0 && String(array.shape) !== String(shape)) {
    throw invalidInput(`${what} is nested as [${String(array.shape)}], not as [${String(shape)}]`);
  }
  if (array.count !== countOf(shape)) {
    const problem = `was given ${array.count} values where [${String(shape)}] has ${countOf(shape)}`;
    throw mismatch(info, problem);
  }
  return parseValues(text, array, info);
}

function modelShape({ name, shape }: RequestInput, info: TensorInfo): number[] {
  if (!isComplex(info.dtype)) return shape;
  if (shape.at(-1) === 2) return shape.slice(0, -1);
  throw invalidInput(`${quote(name)} is complex, so its last dimension is 2: real, imaginary`);
}

function binarySizes(request: InferenceRequest, binary: Buffer): number[] {
  const sizes = request.inputs.map(({ parameters }) => parameters?.binary_data_size ?? 0);
  const total = sizes.reduce((sum, bytes) => sum + bytes, 0);
  if (total === binary.length) return sizes;
  throw invalidInput(
    `The inputs' binary_data_size adds up to ${total}, but ${binary.length} bytes ` +
      `follow the JSON, whose length is ${HEADER_LENGTH}`,
  );
}

/** It writes over the body, whose first `jsonBytes` are JSON. */
export function decodeRequest(
  bytes: Uint8Array,
  jsonBytes: number,
  model: ModelTensors,
): Inference {
  const body = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const text = body.subarray(0, jsonBytes);
  const { envelope, arrays } = scanRequest(text);
  const request = parseEnvelope(envelope);
  const names = request.inputs.map(({ name }) => name);
  const signature = request.parameters?.signature ?? signatureNaming(model, names);
  const { inputs, outputs } = runnerOf<EntryTensors>(model, signature);
  const wanted = wantedOutputs(request, metadataOf(outputs));
  const metadata = metadataOf(inputs);
  const sizes = binarySizes(request, body.subarray(jsonBytes));

  const positions = new Set<number>();
  const given = request.inputs.map((input) => {
    const position = positionOf(input.name, metadata, "input");
    const [info, { datatype }] = [inputs[position], metadata[position]];
    const isBinary = input.parameters?.binary_data_size != null;
    const refuse = (problem: string): never => {
      throw invalidInput(`Input ${quote(input.name)} ${problem}`);
    };
    if (positions.has(position)) refuse("is given twice");
    if (input.datatype !== datatype) refuse(`is ${datatype}, not ${quote(input.datatype)}`);
    if (isBinary && input.data != null) refuse("has both data and a binary_data_size");
    positions.add(position);
    const shape = checkShape(modelShape(input, info), info, model.anyShape);
    const values = isBinary ? undefined : jsonValues(text, arrays, input, info);
    return { position, info, shape, values };
  });
  const missing = metadata.find((_, position) => !positions.has(position));
  if (missing) throw invalidInput(`Input ${quote(missing.name)} is missing`);

  // This comes last, since it moves the binary data over the end of the JSON.
  const binary = alignedTail(body, jsonBytes);
  const feeds: PoolTensor[] = [];
  let offset = 0;
  given.forEach(({ position, info, shape, values }, i) => {
    const array = values ?? fromBinary(binary.subarray(offset, (offset += sizes[i])), info);
    const { data } = toFeed({ shape, data: array }, info, model.anyShape);
    feeds[position] = { shape, data: Array.isArray(data) ? packStrings(data, allocate) : data };
  });
  return { id: request.id ?? undefined, signature, feeds, wanted };
}

const inputsOf = (model: ModelTensors): TensorInfo[] =>
  [model, ...Object.values(model.signatures)].flatMap(({ inputs }) => inputs);

/** The most bytes of tensor that a byte of JSON can stand for: a value may be as short as "0,". */
export function bytesPerJsonByte(model: ModelTensors): number {
  const sizes = inputsOf(model).map(({ dtype }) => ENCODINGS[dtype]?.array.BYTES_PER_ELEMENT ?? 4);
  return sizes.reduce((most, size) => Math.max(most, size / 2), 1);
}

/** Whether binary inputs are used as they are, with no look at each value. */
export const takesBinaryAsItIs = (model: ModelTensors): boolean =>
  inputsOf(model).every(
    ({ dtype }) => dtype !== "bool" && ENCODINGS[dtype] && !ENCODINGS[dtype].packedBits,
  );
