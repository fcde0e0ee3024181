// Makes kernels of the caller's custom operators, and checks what those give.
import { FlatrunError, messageOf, quote } from "../errors.js";
import { checkShape, toFeed } from "../tensors/input.js";
import type { CustomOp, Tensor, TensorInfo } from "../types.js";
import type { CustomNode, KernelCall, KernelFactory } from "./binding.js";
import { TensorPort } from "./tensor-port.js";

type Instance = ReturnType<CustomOp>;

function checkCount(results: unknown, { outputs }: CustomNode, method: string): void {
  if (Array.isArray(results) && results.length === outputs.length) return;
  throw new Error(`${method} must return an Array of ${outputs.length}, one for each output`);
}

function failure(name: string, cause: unknown): FlatrunError {
  const message = `The custom op ${quote(name)} failed: ${messageOf(cause)}`;
  return new FlatrunError("run_failed", message, { cause });
}

function preparing(node: CustomNode, instance: Instance): KernelCall {
  return (inputs, outputs) => {
    const shapes = instance.prepare!(inputs.map((input) => input?.shape()) as number[][]);
    checkCount(shapes, node, "prepare");
    outputs.forEach((output, i) => output.setShape(checkShape(shapes[i], node.outputs[i], true)));
  };
}

function running(node: CustomNode, instance: Instance, isPrepared: boolean): KernelCall {
  return (inputs, outputs) => {
    const values = inputs.map((input, i) => input && new TensorPort(input, node.inputs[i]!).read());
    const results = instance.run(values as Tensor[]);
    checkCount(results, node, "run");
    node.outputs.forEach((info, i) => {
      const { name, index, dtype } = info;
      const wanted = isPrepared ? { name, index, dtype, shape: outputs[i].shape() } : info;
      const feed = toFeed(results[i], wanted, true);
      if (isPrepared && String(feed.shape) !== String(wanted.shape)) {
        throw new Error(`run gave [${String(feed.shape)}], but prepare [${String(wanted.shape)}]`);
      }
      new TensorPort(outputs[i], info).write(feed, isPrepared);
    });
  };
}

/** The custom nodes of one interpreter. */
export class CustomNodes {
  /** Set if a node could not be created. */
  error: FlatrunError | undefined;
  readonly #ops: ReadonlyMap<string, CustomOp>;
  readonly #instances: [name: string, Instance][] = [];

  constructor(ops: ReadonlyMap<string, CustomOp>) {
    this.#ops = ops;
  }

  readonly makeKernel: KernelFactory = (node) => {
    try {
      const options = node.readOptions() ?? {};
      const copies = structuredClone({
        inputs: node.inputs as TensorInfo[],
        outputs: node.outputs,
      });
      const instance = this.#ops.get(node.name)!({ options, ...copies });
      if (typeof instance?.run !== "function") throw new Error("it must return { run }");
      this.#instances.push([node.name, instance]);
      const prepare = instance.prepare ? preparing(node, instance) : undefined;
      return { prepare, run: running(node, instance, !!prepare), hasState: !!instance.reset };
    } catch (cause) {
      const error = (this.error ??= failure(node.name, cause));
      return {
        run() {
          throw error;
        },
      };
    }
  };

  get hasState(): boolean {
    return this.#instances.some(([, instance]) => instance.reset !== undefined);
  }

  reset(): void {
    for (const [name, instance] of this.#instances) {
      try {
        instance.reset?.();
      } catch (cause) {
        throw failure(name, cause);
      }
    }
  }
}
