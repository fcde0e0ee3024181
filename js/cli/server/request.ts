// Reads the body of an inference request.
import * as v from "valibot";
import { invalidInput, quote, quoteAll } from "../../errors.js";
import { MAX_RANK } from "../../tensors/dtypes.js";
import type { Shaped, TensorInfo, Values } from "../../types.js";
import { flatten, fromJsonValues, parseJson } from "../json.js";
import { alignedTail, fromBinary, HEADER_LENGTH } from "./binary.js";
import { isComplex, type TensorMetadata } from "./datatypes.js";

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
export type InferenceRequest = v.InferOutput<typeof InferenceRequest> & {
  /** What follows the JSON. */
  binary: Buffer;
};

export function parseRequest(body: Buffer, headerLength = String(body.length)): InferenceRequest {
  const length = Number(headerLength);
  if (!/^\d+$/.test(headerLength) || length > body.length) {
    throw invalidInput(
      `${HEADER_LENGTH} is ${quote(headerLength)}; the body has ${body.length} bytes`,
    );
  }
  const json = parseJson(body.subarray(0, length), "The request");
  const { success, output, issues } = v.safeParse(InferenceRequest, json, { abortEarly: true });
  if (success) return { ...output, binary: alignedTail(body, length) };
  const [issue] = issues;
  const problem = issue.input === undefined ? "it is missing" : issue.message.slice(0, 200);
  throw invalidInput(`${v.getDotPath(issue) ?? "The request"}: ${problem}`);
}

export function positionOf(name: string, tensors: readonly TensorMetadata[], kind: string): number {
  const position = tensors.findIndex((tensor) => tensor.name === name);
  if (position >= 0) return position;
  const names = quoteAll(tensors.map((tensor) => tensor.name));
  throw invalidInput(`There is no ${kind} ${quote(name)}; the ${kind}s are ${names}`);
}

function jsonValues({ name, shape, data }: RequestInput, info: TensorInfo): Values {
  const what = `The data of ${quote(name)}`;
  if (!Array.isArray(data)) throw invalidInput(`${what} must be an array, or be binary`);
  const nested = flatten(data, what);
  if (
    nested.shape.length > 1 &&
    nested.values.length > 0 &&
    String(nested.shape) !== String(shape)
  ) {
    throw invalidInput(`${what} is nested as [${String(nested.shape)}], not as [${String(shape)}]`);
  }
  return fromJsonValues(nested.values, info);
}

function modelShape({ name, shape }: RequestInput, info: TensorInfo): number[] {
  if (!isComplex(info.dtype)) return shape;
  if (shape.at(-1) === 2) return shape.slice(0, -1);
  throw invalidInput(`${quote(name)} is complex, so its last dimension is 2: real, imaginary`);
}

/** In the model's order. `run` checks their shapes and values. */
export function inputsOf(
  request: InferenceRequest,
  infos: readonly TensorInfo[],
  metadata: readonly TensorMetadata[],
): Shaped[] {
  const inputs = new Map<number, Shaped>();
  const sizes = request.inputs.map(({ parameters }) => parameters?.binary_data_size ?? 0);
  const total = sizes.reduce((sum, bytes) => sum + bytes, 0);
  if (total !== request.binary.length) {
    throw invalidInput(
      `The inputs' binary_data_size adds up to ${total}, but ${request.binary.length} bytes ` +
        `follow the JSON, whose length is ${HEADER_LENGTH}`,
    );
  }
  let offset = 0;
  request.inputs.forEach((input, i) => {
    const position = positionOf(input.name, metadata, "input");
    const { datatype } = metadata[position];
    const info = infos[position];
    const isBinary = input.parameters?.binary_data_size != null;
    const refuse = (problem: string): never => {
      throw invalidInput(`Input ${quote(input.name)} ${problem}`);
    };
    if (inputs.has(position)) refuse("is given twice");
    if (input.datatype !== datatype) refuse(`is ${datatype}, not ${quote(input.datatype)}`);
    if (isBinary && input.data != null) refuse("has both data and a binary_data_size");
    const bytes = request.binary.subarray(offset, (offset += sizes[i]));
    const data = isBinary ? fromBinary(bytes, info) : jsonValues(input, info);
    inputs.set(position, { shape: modelShape(input, info), data });
  });
  return metadata.map(({ name }, position) => {
    const input = inputs.get(position);
    if (!input) throw invalidInput(`Input ${quote(name)} is missing`);
    return input;
  });
}
