// The JavaScript side of binding/custom_op.cc. Nothing may be thrown through the binary's frames.
import type { CustomKernel, CustomNode, KernelFactory } from "../binding/binding.js";
import { FlatrunError, messageOf } from "../errors.js";
import type { TensorInfo } from "../types.js";
import { readOptions } from "./custom-options.js";
import { FAILED, LIMIT, type Status } from "./exports.js";
import type { Reply } from "./reply.js";
import type { KernelHost, Runtime } from "./runtime.js";
import { RuntimeTensor } from "./tensor.js";

/** Those of one interpreter. */
export class CustomKernels implements KernelHost {
  cause: unknown;
  readonly #runtime: Runtime;
  readonly #makeKernel: KernelFactory;
  readonly #nodes: [CustomNode, CustomKernel][] = [];

  constructor(runtime: Runtime, makeKernel: KernelFactory) {
    this.#runtime = runtime;
    this.#makeKernel = makeKernel;
  }

  create(description: Reply): number {
    const name = description.text();
    const [inputs, outputs] = [0, 1].map(() =>
      description.list(() => (description.int() ? description.tensorInfo() : undefined)),
    ) as TensorInfo[][];
    const node = { name, inputs, outputs, readOptions: () => readOptions(description) };
    const kernel = this.#makeKernel(node);
    const index = this.#nodes.push([node, kernel]) - 1;
    return index * 4 + (kernel.prepare ? 1 : 0) + (kernel.hasState ? 2 : 0);
  }

  call(index: number, isRun: boolean, tensors: Reply): Status {
    const [node, kernel] = this.#nodes[index];
    const next = (): RuntimeTensor => new RuntimeTensor(this.#runtime, tensors.size());
    const inputs = node.inputs.map((info) => info && next());
    const outputs = node.outputs.map(next);
    try {
      (isRun ? kernel.run : kernel.prepare!)(inputs, outputs);
      return 0;
    } catch (cause) {
      this.cause = cause;
      // A short argument needs no allocation, and so cannot throw.
      this.#runtime.setArgument(messageOf(cause).slice(0, 1000));
      return cause instanceof FlatrunError && cause.code === "limit" ? LIMIT : FAILED;
    }
  }
}
