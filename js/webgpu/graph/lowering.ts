import { countOf } from "../../tensors/dtypes.js";
import type { OperationRecord, TensorRecord } from "../bridge.js";
import { joinedFullyConnected } from "../ops/layers.js";
import { BUILTIN_OPS, CUSTOM_OPS, INTERNAL_OPS } from "../ops/table.js";
import { sliceOf } from "../ops/views.js";
import { limitsOf } from "../wgsl/numbers.js";
import { bufferSize } from "../wgsl/storage.js";
import { constantOf } from "./constants.js";
import { limit } from "./limits.js";
import type { Op } from "./op.js";
import { type Data, dataOf, decline, isScaled, type Value, valueOf } from "./value.js";

export interface LoweringOptions {
  allowsHalves: boolean;
  maxBufferBytes: number;
}

const IN_BLOCKS = "it has a tensor that is quantised in blocks";

/** A GPU may flush tiny floats to 0, and so divide by 0 where the CPU does not. */
const [LEAST_SCALE, GREATEST_SCALE] = [2 ** -60, 2 ** 60];

/** Weights are never divided by, and a channel of them that is all zeros has a scale of 0. */
function checkScaling(tensor: TensorRecord): void {
  const { scales, zeroPoints } = tensor.quantization!;
  const [least, greatest] = limitsOf(tensor);
  if (zeroPoints.some((point) => point < least || point > greatest)) {
    decline("it has a zero point that its type cannot hold");
  }
  const isExtreme = (scale: number): boolean => scale < LEAST_SCALE || scale > GREATEST_SCALE;
  if (tensor.known === "inRun" && scales.some(isExtreme)) decline("it has an extreme scale");
}

function checked(tensor: TensorRecord): TensorRecord {
  if (countOf(tensor.shape) === 0) decline("it has an empty tensor");
  if (tensor.blocks && tensor.known === "inRun") decline(IN_BLOCKS);
  if (isScaled(tensor)) checkScaling(tensor);
  if (tensor.narrow && isScaled(tensor.narrow)) checkScaling(tensor.narrow);
  return tensor;
}

/** A run of neighbours in a larger result costs nothing to read in place, so each reader does. */
const unshared = (value: Value): Value =>
  sliceOf(value)[0] === value ? value : { ...value, data: { ...value.data, node: undefined } };

/** The FULLY_CONNECTEDs that read each tensor, with no other input that a run computes. */
function layersByInput(operations: readonly OperationRecord[]): Map<number, OperationRecord[]> {
  const layers = new Map<number, OperationRecord[]>();
  for (const node of operations) {
    const [input, ...others] = node.inputs;
    const isLayer = node.op === "FULLY_CONNECTED" && !node.isInternal && !node.isCustom;
    if (!isLayer || others.some((tensor) => tensor?.known === "inRun")) continue;
    if (!layers.get(input!.index)?.push(node)) layers.set(input!.index, [node]);
  }
  return layers;
}

/** Turns operations of one subgraph, in order, into steps. It throws `Declined` for one that it cannot. */
export class Lowering {
  /** What the steps compute, in order. */
  readonly results: Data[] = [];
  /** What each run has to supply. */
  readonly inputs = new Map<Data, TensorRecord>();
  readonly #options: LoweringOptions;
  readonly #values = new Map<number, Value>();

  constructor(operations: readonly OperationRecord[], options: LoweringOptions) {
    this.#options = options;
    const layers = layersByInput(operations);
    for (const node of operations) {
      const siblings = node.inputs[0] && layers.get(node.inputs[0].index);
      if (siblings?.[0] === node) this.#addTogether(siblings);
      if (!this.#values.has(node.outputs[0]?.index)) this.#add(node);
    }
  }

  value(tensor: TensorRecord): Value {
    const value = this.#values.get(tensor.index) ?? this.#outsideValue(checked(tensor));
    this.#values.set(tensor.index, value);
    return value;
  }

  #add(node: OperationRecord): void {
    const table = node.isInternal ? INTERNAL_OPS : node.isCustom ? CUSTOM_OPS : BUILTIN_OPS;
    const name = node.isInternal ? node.kind : node.op;
    if (!Object.hasOwn(table, name)) decline("it has no GPU kernel");
    [table[name](this.#opOf(node))].flat().forEach((value, i) => this.#define(node, i, value));
  }

  #addTogether(nodes: readonly OperationRecord[]): void {
    const ops = nodes.map((node) => this.#opOf(node));
    const values = joinedFullyConnected(ops, this.#options.maxBufferBytes);
    values?.forEach((value, i) => this.#define(nodes[i], 0, value));
  }

  #define(node: OperationRecord, output: number, value: Value): void {
    const spec = node.outputs[output];
    if (value.dtype !== spec.dtype || value.data.count !== countOf(spec.shape)) {
      throw new Error(`${node.op} gave ${value.dtype}[${String(value.shape)}] for its output`);
    }
    this.#collect(value.data, node.fileIndex);
    const isAsMade =
      String(value.shape) === String(spec.shape) && value.data.node === node.fileIndex;
    const padded = isAsMade ? value.padded : undefined;
    this.#values.set(spec.index, { ...valueOf(spec, value.data), padded });
  }

  #opOf({ inputs, outputs, kind, description }: OperationRecord): Op {
    for (const output of outputs) dataOf(checked(output));
    const optionalInput = (i: number): Value | undefined =>
      inputs[i]?.blocks ? decline(IN_BLOCKS) : inputs[i] && unshared(this.value(inputs[i]));
    return {
      inputCount: inputs.length,
      outputs,
      output: outputs[0],
      allowsHalves: this.#options.allowsHalves,
      input: (i) => optionalInput(i)!,
      optionalInput,
      weights: (i) => this.value(inputs[i]!),
      kind,
      description,
    };
  }

  #outsideValue(tensor: TensorRecord): Value {
    if (tensor.known !== "inRun") return constantOf(tensor);
    const data = dataOf(tensor);
    this.inputs.set(data, tensor);
    return valueOf(tensor, data);
  }

  #collect(data: Data, node: number): void {
    if (data.node !== undefined) return;
    // A result may be stored wider than its type.
    const format = data.step && data.format !== "i64" ? "i32" : data.format;
    if (bufferSize(format, data.count) > this.#options.maxBufferBytes) {
      decline(`it has a tensor past the device's limit of ${this.#options.maxBufferBytes} bytes`);
    }
    if (!data.step) return;
    limit("operations in one step", data.step.work ?? data.count);
    for (const input of data.step.inputs) this.#collect(input.data, node);
    data.node = node;
    this.results.push(data);
  }
}
