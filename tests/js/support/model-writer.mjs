// Writes small .tflite files, by giving flatc the JSON form of our schema.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../../../tools/lib/process.mjs";
import { findToolchain } from "../../../tools/setup/toolchain.mjs";

const { FLATC } = (await findToolchain()).variables;

/**
 * @typedef {object} TensorSpec
 * @property {string} [name] Its key, if left out.
 * @property {string} [dtype] float32, if left out.
 * @property {number[]} [shape] With -1 where it is dynamic. Left out, the rank is unknown.
 * @property {ArrayBufferView} [data] Makes it a constant.
 * @property {object} [fields] Any other fields of the schema's Tensor.
 *
 * @typedef {object} NodeSpec
 * @property {string} op A builtin operator's name, or a custom one's if it is not all capitals.
 * @property {string[]} inputs
 * @property {string[]} outputs
 * @property {[table: string, fields: object]} [options]
 * @property {Uint8Array} [customOptions]
 *
 * @typedef {object} GraphSpec
 * @property {Record<string, TensorSpec>} tensors The lists below name them by key.
 * @property {NodeSpec[]} [nodes]
 * @property {string[]} inputs
 * @property {string[]} outputs
 * @property {SignatureSpec} [signature]
 *
 * @typedef {object} SignatureSpec
 * @property {string} key
 * @property {Record<string, string>} inputs From the signature's name to a tensor's key.
 * @property {Record<string, string>} outputs
 */

/**
 * @param {object} json
 * @param {string} format A schema's path, or a flag that stands in for one.
 * @param {string} extension The one that flatc gives this format.
 */
export function compile(json, format, extension) {
  const folder = mkdtempSync(join(tmpdir(), "flatrun-model-"));
  try {
    const source = join(folder, "file.json");
    writeFileSync(source, JSON.stringify(json));
    execFileSync(FLATC, ["--binary", "-o", folder, format, source]);
    return new Uint8Array(readFileSync(join(folder, `file.${extension}`)));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** @param {object} json */
export const writeFlexBuffer = (json) => compile(json, "--flexbuffers", "bin");

/** @param {ArrayBufferView} view */
const bytesOf = (view) => [...new Uint8Array(view.buffer, view.byteOffset, view.byteLength)];

/** @param {string} op */
const codeOf = (op) =>
  op === op.toUpperCase() ? { builtin_code: op } : { builtin_code: "CUSTOM", custom_code: op };

/** @param {GraphSpec} graph */
function indexerOf(graph) {
  const indices = new Map(Object.keys(graph.tensors).map((key, index) => [key, index]));
  return (/** @type {string} */ key) => {
    if (!indices.has(key)) throw new Error(`The graph has no tensor ${key}`);
    return indices.get(key);
  };
}

/**
 * @param {GraphSpec} graph
 * @param {string[]} ops
 * @param {object[]} buffers Receives the graph's constants.
 */
function graphJson(graph, ops, buffers) {
  const indexOf = indexerOf(graph);
  return {
    tensors: Object.entries(graph.tensors).map(([key, { name, dtype, shape, data, fields }]) => ({
      name: name ?? key,
      type: (dtype ?? "float32").toUpperCase(),
      shape: shape?.map((dim) => (dim === -1 ? 1 : dim)),
      shape_signature: shape,
      has_rank: shape !== undefined,
      buffer: data ? buffers.push({ data: bytesOf(data) }) - 1 : 0,
      ...fields,
    })),
    inputs: graph.inputs.map(indexOf),
    outputs: graph.outputs.map(indexOf),
    operators: graph.nodes?.map(({ op, inputs, outputs, options, customOptions }) => ({
      opcode_index: ops.indexOf(op),
      inputs: inputs.map(indexOf),
      outputs: outputs.map(indexOf),
      builtin_options_type: options?.[0],
      builtin_options: options?.[1],
      custom_options: customOptions && bytesOf(customOptions),
    })),
  };
}

/**
 * @param {GraphSpec} graph
 * @param {number} index
 */
function signatureJson(graph, index) {
  if (!graph.signature) return [];
  const { key, inputs, outputs } = graph.signature;
  const indexOf = indexerOf(graph);
  const ends = (/** @type {Record<string, string>} */ names) =>
    Object.entries(names).map(([name, tensor]) => ({ name, tensor_index: indexOf(tensor) }));
  return [
    { signature_key: key, subgraph_index: index, inputs: ends(inputs), outputs: ends(outputs) },
  ];
}

/**
 * @param {GraphSpec | GraphSpec[]} subgraphs
 * @param {object} [fields] Any other fields of the schema's Model.
 * @param {Uint8Array} [metadata] Its TFLITE_METADATA.
 */
export function writeModel(subgraphs, fields, metadata) {
  const graphs = [subgraphs].flat();
  const ops = [...new Set(graphs.flatMap(({ nodes = [] }) => nodes.map(({ op }) => op)))];
  const buffers = [{}];
  const model = {
    version: 3,
    operator_codes: ops.map(codeOf),
    subgraphs: graphs.map((graph) => graphJson(graph, ops, buffers)),
    buffers,
    signature_defs: graphs.flatMap(signatureJson),
    metadata: metadata && [
      { name: "TFLITE_METADATA", buffer: buffers.push({ data: bytesOf(metadata) }) - 1 },
    ],
    ...fields,
  };
  return compile(model, join(ROOT, "schema/model.fbs"), "tflite");
}
