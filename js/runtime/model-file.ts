import type { TensorInfo } from "../types.js";
import type { Address } from "./exports.js";
import type { Runtime } from "./runtime.js";

/** A way into a model: its first subgraph, or a signature. */
export interface EntryPoint {
  subgraph: number;
  inputs: readonly TensorInfo[];
  outputs: readonly TensorInfo[];
}

export interface Description {
  main: EntryPoint;
  signatures: [key: string, EntryPoint][];
}

/** A model's files in the heap: first the .tflite file, then any of external weights. */
export class ModelFile {
  readonly address: Address;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, maxMemoryBytes: number) {
    this.#runtime = runtime;
    this.address = runtime.guard(() => runtime.exports.model_new(maxMemoryBytes));
  }

  /** Makes the open file this long, keeping what it holds, and gives its bytes for writing. */
  reserve(size: number): Uint8Array {
    const runtime = this.#runtime;
    return runtime.guard(() => {
      const address = runtime.allocated(runtime.exports.model_reserve_file(this.address, size));
      return runtime.heap.bytes(address, size);
    });
  }

  close(name: string, size: number): void {
    const runtime = this.#runtime;
    runtime.guard(() => {
      runtime.setArgument(name);
      runtime.check(runtime.exports.model_close_file(this.address, size), "limit");
    });
  }

  addCustomOp(name: string): void {
    const runtime = this.#runtime;
    runtime.guard(() => {
      runtime.setArgument(name);
      runtime.exports.model_add_custom_op(this.address);
    });
  }

  /** Verifies the files that were closed. */
  read(): Description {
    const runtime = this.#runtime;
    return runtime.guard(() => {
      runtime.check(runtime.exports.model_read(this.address), "invalid_model");
      const reply = runtime.reply(runtime.exports.model_describe(this.address));
      const entryPoint = (subgraph: number, read: () => TensorInfo): EntryPoint => ({
        subgraph,
        inputs: reply.list(read),
        outputs: reply.list(read),
      });
      const renamed = (): TensorInfo => ({ ...reply.tensorInfo(), name: reply.text() });
      return {
        main: entryPoint(0, () => reply.tensorInfo()),
        signatures: reply.list(() => [reply.text(), entryPoint(reply.int(), renamed)]),
      };
    });
  }

  /** Interpreters keep what they need of it. */
  free(): void {
    const runtime = this.#runtime;
    if (!runtime.hasTrapped) runtime.guard(() => runtime.exports.model_free(this.address));
  }
}
