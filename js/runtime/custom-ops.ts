// The JavaScript side of wasm/custom_op.cc. Nothing may be thrown through the binary's frames.
import { FlatrunError, messageOf, quote } from "../errors.js";
import { checkShape, toFeed } from "../tensors/input.js";
import type { CustomOp, Tensor, TensorInfo } from "../types.js";
import { readOptions } from "./custom-options.js";
import { FAILED, LIMIT, type Status } from "./exports.js";
import type { Reply } from "./reply.js";
import type { Runtime } from "./runtime.js";
import { TensorPort } from "./tensor-port.js";

interface CustomNode {
  name: string;
  kernel?: ReturnType<CustomOp>;
  /** Undefined where an optional input is left out. */
  inputs: (TensorInfo | undefined)[];
  outputs: TensorInfo[];
}

function checkCount(results: unknown, { outputs }: CustomNode, method: string): void {
  if (Array.isArray(results) && results.length === outputs.length) return;
  throw new Error(`${method} must return an Array of ${outputs.length}, one for each output`);
}

function failure(name: string, cause: unknown): FlatrunError {
  const message = `The custom op ${quote(name)} failed: ${messageOf(cause)}`;
  return new FlatrunError("run_failed", message, { cause });
}

/** The custom nodes of one interpreter. */
export class CustomNodes {
  readonly ops: ReadonlyMap<string, CustomOp>;
  /** What the latest failing call threw. */
  cause: unknown;
  /** Set if a node could not be created. */
  error: FlatrunError | undefined;
  readonly #nodes: CustomNode[] = [];

  constructor(ops: ReadonlyMap<string, CustomOp>) {
    this.ops = ops;
  }

  create(description: Reply): number {
    const name = description.text();
    const [inputs, outputs] = [0, 1].map(() =>
      description.list(() => (description.int() ? description.tensorInfo() : undefined)),
    ) as TensorInfo[][];
    const node: CustomNode = { name, inputs, outputs };
    const number = (this.#nodes.push(node) - 1) * 4;
    try {
      const options = readOptions(description) ?? {};
      const copies = structuredClone({ inputs, outputs });
      node.kernel = this.ops.get(name)!({ options, ...copies });
      if (typeof node.kernel?.run !== "function") throw new Error("it must return { run }");
      return number + (node.kernel.prepare ? 1 : 0) + (node.kernel.reset ? 2 : 0);
    } catch (cause) {
      this.error ??= failure(name, cause);
      return number;
    }
  }

  call(runtime: Runtime, index: number, isRun: boolean, tensors: Reply): Status {
    const node = this.#nodes[index];
    const open = (info: TensorInfo): TensorPort => new TensorPort(runtime, tensors.int(), info);
    const inputs = node.inputs.map((info) => info && open(info));
    const outputs = node.outputs.map(open);
    try {
      if (isRun) run(node, inputs, outputs);
      else prepare(node, inputs, outputs);
      return 0;
    } catch (cause) {
      this.cause = cause;
      // A short argument needs no allocation, and so cannot throw.
      runtime.setArgument(messageOf(cause).slice(0, 1000));
      return cause instanceof FlatrunError && cause.code === "limit" ? LIMIT : FAILED;
    }
  }

  get hasState(): boolean {
    return this.#nodes.some(({ kernel }) => kernel?.reset !== undefined);
  }

  reset(): void {
    for (const { name, kernel } of this.#nodes) {
      try {
        kernel?.reset?.();
      } catch (cause) {
        throw failure(name, cause);
      }
    }
  }
}

type Inputs = (TensorPort | undefined)[];

function prepare(node: CustomNode, inputs: Inputs, outputs: TensorPort[]): void {
  const shapes = node.kernel!.prepare!(inputs.map((port) => port?.shape()) as number[][]);
  checkCount(shapes, node, "prepare");
  outputs.forEach((port, i) => port.setShape(checkShape(shapes[i], port.info, true)));
}

function run(node: CustomNode, inputs: Inputs, outputs: TensorPort[]): void {
  const isPrepared = node.kernel!.prepare !== undefined;
  const results = node.kernel!.run(inputs.map((port) => port?.read()) as Tensor[]);
  checkCount(results, node, "run");
  outputs.forEach((port, i) => {
    const { name, index, dtype } = port.info;
    const wanted = isPrepared ? { name, index, dtype, shape: port.shape() } : port.info;
    const feed = toFeed(results[i], wanted, true);
    if (isPrepared && String(feed.shape) !== String(wanted.shape)) {
      throw new Error(`run gave [${String(feed.shape)}], but prepare [${String(wanted.shape)}]`);
    }
    port.write(feed, isPrepared);
  });
}
