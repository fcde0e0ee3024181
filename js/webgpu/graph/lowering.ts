import { countOf } from "../../tensors/dtypes.js";
import type { OperationRecord, SubgraphReader, TensorRecord } from "../bridge.js";
import { BUILTIN_OPS, CUSTOM_OPS, INTERNAL_OPS } from "../ops/table.js";
import { limitsOf } from "../wgsl/numbers.js";
import { bufferSize } from "../wgsl/storage.js";
import { limit } from "./limits.js";
import type { Op } from "./op.js";
import { constant, type Data, dataOf, decline, isScaled, type Value, valueOf } from "./value.js";

export interface LoweringOptions {
  allowsHalves: boolean;
  maxBufferBytes: number;
}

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

/** Turns operations of one subgraph, in order, into steps. It throws `Declined` for one that it cannot. */
export class Lowering {
  /** What the steps compute, in order. */
  readonly results: Data[] = [];
  /** What each run has to supply. */
  readonly inputs = new Map<Data, TensorRecord>();
  readonly #subgraph: SubgraphReader;
  readonly #options: LoweringOptions;
  readonly #values = new Map<number, Value>();

  constructor(subgraph: SubgraphReader, options: LoweringOptions) {
    this.#subgraph = subgraph;
    this.#options = options;
  }

  add(node: OperationRecord): void {
    const table = node.isInternal ? INTERNAL_OPS : node.isCustom ? CUSTOM_OPS : BUILTIN_OPS;
    const name = node.isInternal ? node.kind : node.op;
    if (!Object.hasOwn(table, name)) decline("it has no GPU kernel");
    const op = this.#opOf(node);
    [table[name](op)].flat().forEach((value, i) => {
      const spec = op.outputs[i];
      if (value.dtype !== spec.dtype || value.data.count !== countOf(spec.shape)) {
        throw new Error(`${node.op} gave ${value.dtype}[${String(value.shape)}] for its output`);
      }
      this.#collect(value.data, node.fileIndex);
      const isAsMade =
        String(value.shape) === String(spec.shape) && value.data.node === node.fileIndex;
      const padded = isAsMade ? value.padded : undefined;
      this.#values.set(node.outputs[i], { ...valueOf(spec, value.data), padded });
    });
  }

  value(index: number): Value {
    const value = this.#values.get(index) ?? this.#outsideValue(this.#checked(index));
    this.#values.set(index, value);
    return value;
  }

  #opOf(node: OperationRecord): Op {
    const outputs = node.outputs.map((index) => this.#checked(index));
    for (const output of outputs) dataOf(output);
    const optionalInput = (i: number): Value | undefined =>
      (node.inputs[i] ?? -1) < 0 ? undefined : this.value(node.inputs[i]);
    return {
      inputCount: node.inputs.length,
      outputs,
      output: outputs[0],
      allowsHalves: this.#options.allowsHalves,
      input: (i) => optionalInput(i)!,
      optionalInput,
      description: node.description,
    };
  }

  #checked(index: number): TensorRecord {
    const tensor = this.#subgraph.tensor(index);
    if (countOf(tensor.shape) === 0) decline("it has an empty tensor");
    if (tensor.hasScaleTensors) decline("it has a tensor that is quantised in blocks");
    if (isScaled(tensor)) checkScaling(tensor);
    return tensor;
  }

  #outsideValue(tensor: TensorRecord): Value {
    if (tensor.known === "inRun") {
      const data = dataOf(tensor);
      this.inputs.set(data, tensor);
      return valueOf(tensor, data);
    }
    // What follows from shapes may differ in the next program.
    const key = tensor.known === "atLoad" ? `${tensor.subgraph} ${tensor.index}` : undefined;
    const dtype = tensor.dtype === "int4" || tensor.dtype === "int2" ? "int8" : tensor.dtype;
    const value = constant({ ...tensor, dtype }, key, () => this.#subgraph.elements(tensor.index));
    const narrow = this.#narrowSource(tensor);
    return narrow?.dtype === "float16"
      ? valueOf(tensor, narrow.data)
      : { ...value, dequantized: narrow };
  }

  /** The float16 or quantised constant that DEQUANTIZE made this one from. */
  #narrowSource({ producer, dtype }: TensorRecord): Value | undefined {
    const node = producer < 0 ? undefined : this.#subgraph.node(producer);
    if (node?.op !== "DEQUANTIZE" || node.isCustom || dtype !== "float32") return undefined;
    const source = this.#subgraph.tensor(node.inputs[0]);
    const isKept = source.dtype === "float16" || source.dtype === "int4" || isScaled(source);
    return isKept && !source.hasScaleTensors ? this.value(source.index) : undefined;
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
