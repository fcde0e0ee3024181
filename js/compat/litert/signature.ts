import { DISPOSE } from "../../dispose.js";
import { invalidInput, kindOf, quote } from "../../errors.js";
import type { GpuTensor, Input, Model, Runner, Tensor as Output, TensorInfo } from "../../index.js";
import { giveUp } from "./arrays.js";
import type { CompileOptions } from "./compile.js";
import {
  BUFFER_TYPES,
  checkDType,
  type DType,
  peek,
  Tensor,
  type TensorBufferType,
} from "./tensor.js";

export interface TensorDetails {
  readonly name: string;
  /** Among the signature's inputs or outputs. */
  readonly index: number;
  readonly dtype: DType;
  readonly shape: Int32Array;
  readonly supportedBufferTypes: ReadonlySet<TensorBufferType>;
}

export type Tensors = Tensor | Tensor[] | Record<string, Tensor>;
export type Results = Tensor[] | Record<string, Tensor>;

/** LiteRT lists a signature's tensors in the order of its subgraph. */
function inSubgraphOrder(runner: Runner, side: "inputs" | "outputs"): TensorInfo[] {
  const order = runner.subgraphOrder[side];
  return [...runner[side]].sort((a, b) => order.indexOf(a.index) - order.indexOf(b.index));
}

const typeOf = ({ type }: Tensor) => ({ dtype: type.dtype, shape: [...type.layout.dimensions] });

/** What a signature and a compiled model have in common. */
export type SignatureRunner = Pick<Signature, keyof Signature>;

export class Signature {
  readonly key: string;
  readonly options: Required<CompileOptions>;
  readonly #runner: Runner;
  /** The model's, if it runs on the GPU. */
  readonly #device: GPUDevice | undefined;
  readonly #inputs: readonly TensorDetails[];
  readonly #outputs: readonly TensorDetails[];
  /** Where each of the runner's inputs is among ours, and each of our outputs among its own. */
  readonly #inputPlaces: number[];
  readonly #outputPlaces: number[];

  constructor(key: string, runner: Runner, model: Model, options: Required<CompileOptions>) {
    this.key = key;
    this.options = options;
    this.#runner = runner;
    this.#device = model.device;
    const details = ({ name, dtype, shape }: TensorInfo, index: number): TensorDetails => ({
      name,
      index,
      dtype: checkDType(dtype, `The type of ${quote(name)}, ${dtype},`),
      shape: Int32Array.from(shape),
      supportedBufferTypes: new Set([BUFFER_TYPES[this.#device ? "webgpu" : "wasm"]]),
    });
    const [inputs, outputs] = [
      inSubgraphOrder(runner, "inputs"),
      inSubgraphOrder(runner, "outputs"),
    ];
    this.#inputs = Object.freeze(inputs.map(details));
    this.#outputs = Object.freeze(outputs.map(details));
    this.#inputPlaces = runner.inputs.map((info) => inputs.indexOf(info));
    this.#outputPlaces = outputs.map((info) => runner.outputs.indexOf(info));
  }

  getInputDetails(): readonly TensorDetails[] {
    return this.#inputs;
  }

  getOutputDetails(): readonly TensorDetails[] {
    return this.#outputs;
  }

  run(input: Tensor | Tensor[]): Promise<Tensor[]>;
  run(input: Record<string, Tensor>): Promise<Record<string, Tensor>>;
  run(input: Tensors): Promise<Results>;
  async run(input: Tensors): Promise<Results> {
    const isList = Array.isArray(input) || input instanceof Tensor;
    const tensors = isList ? [input].flat() : this.#inputs.map(({ name }) => input?.[name]);
    if (tensors.length !== this.#inputs.length) {
      throw invalidInput(`It takes ${this.#inputs.length} input(s), not ${tensors.length}`);
    }
    const ordered = this.#inputPlaces.map((i) => this.#checked(tensors[i], i));
    // With nothing to wait for, the runner reads the tensors' own arrays, and does so at once.
    const inputs = ordered.every(({ accelerator }) => accelerator === "wasm")
      ? ordered.map((tensor) => ({ ...typeOf(tensor), data: peek(tensor) }))
      : await Promise.all(ordered.map((tensor) => this.#toInput(tensor)));
    const runner = this.#runner;
    const outputs = await (this.#device
      ? runner.run(inputs, { outputs: "gpu" })
      : runner.run(inputs));
    const results = this.#outputPlaces.map((i) => this.#toTensor(outputs[i]));
    if (isList) return results;
    return Object.fromEntries(this.#outputs.map(({ name }, i) => [name, results[i]]));
  }

  #checked(tensor: Tensor, index: number): Tensor {
    if (tensor instanceof Tensor) return tensor;
    const { name } = this.#inputs[index];
    throw invalidInput(`Input ${quote(name)} must be a Tensor, not ${kindOf(tensor)}`);
  }

  async #toInput(tensor: Tensor): Promise<Input> {
    const { dtype, shape } = typeOf(tensor);
    const staysOnGpu =
      tensor.accelerator === "webgpu" && tensor.environment.webGpuDevice === this.#device;
    if (!staysOnGpu) return { dtype, shape, data: await tensor.data() };
    return { dtype, shape, buffer: tensor.toGpuBuffer(), [DISPOSE]: () => tensor.delete() };
  }

  #toTensor(output: Output | GpuTensor): Tensor {
    const { environment } = this.options;
    const shape = [...output.shape];
    if ("data" in output)
      return new Tensor(giveUp(output.data as Float32Array), shape, environment);
    const { buffer, dtype } = output;
    return new Tensor(buffer, shape, dtype as DType, environment, () => buffer.destroy());
  }
}
