// The other side of binding/model.cc.
import type {
  Binding,
  CarriedEnds,
  Description,
  EntryPoint,
  InputAxis,
  InterpreterOptions,
  KernelFactory,
  ModelHandle,
  WantedAxis,
} from "../binding/binding.js";
import type { TensorInfo } from "../types.js";
import type { Address } from "./exports.js";
import { RuntimeInterpreter } from "./interpreter-handle.js";
import type { Lease } from "./lease.js";
import type { Runtime } from "./runtime.js";

export type { EntryPoint };

/** It works for as long as the lease is held. Interpreters take leases of their own. */
export const wasmBinding = (lease: Lease): Binding => ({
  startThreads: (wanted) => lease.runtime.startThreads(wanted),
  newModel: (maxMemoryBytes) => new RuntimeModel(lease, maxMemoryBytes),
});

export class RuntimeModel implements ModelHandle {
  readonly runtime: Runtime;
  readonly address: Address;
  readonly #lease: Lease;

  constructor(lease: Lease, maxMemoryBytes: number) {
    const runtime = (this.runtime = lease.runtime);
    this.#lease = lease;
    this.address = runtime.guard(() =>
      runtime.allocated(runtime.exports.model_new(maxMemoryBytes)),
    );
  }

  reserveFile(size: number): Uint8Array {
    const { runtime } = this;
    return runtime.guard(() => {
      const address = runtime.allocated(runtime.exports.model_reserve_file(this.address, size));
      return runtime.heap.bytes(address, size);
    });
  }

  dropFile(): void {
    this.runtime.guard(() => this.runtime.exports.model_drop_file(this.address));
  }

  closeFile(name: string, size: number): void {
    const { runtime } = this;
    runtime.guard(() => {
      runtime.setArgument(name);
      runtime.check(runtime.exports.model_close_file(this.address, size), "limit");
    });
  }

  addCustomOp(name: string): void {
    const { runtime } = this;
    runtime.guard(() => {
      runtime.setArgument(name);
      runtime.exports.model_add_custom_op(this.address);
    });
  }

  read(): [Description, Uint8Array] {
    const { runtime } = this;
    return runtime.guard(() => {
      runtime.check(runtime.exports.model_read(this.address), "invalid_model");
      const reply = runtime.reply(runtime.exports.model_describe(this.address));
      const entryPoint = (subgraph: number, read: () => TensorInfo): EntryPoint => ({
        subgraph,
        inputs: reply.list(read),
        outputs: reply.list(read),
        subgraphOrder: { inputs: reply.array(Int32Array), outputs: reply.array(Int32Array) },
      });
      const renamed = (): TensorInfo => ({ ...reply.tensorInfo(), name: reply.text() });
      const description: Description = {
        main: entryPoint(0, () => reply.tensorInfo()),
        signatures: reply.list(() => [
          reply.text(),
          { ...entryPoint(reply.int(), renamed), fault: reply.text() },
        ]),
        isStreaming: reply.int() !== 0,
        hasState: reply.int() !== 0,
        missingFile: reply.int() ? reply.text() : undefined,
      };
      return [description, reply.array(Uint8Array)];
    });
  }

  nodes(): { op: string; isSupported: boolean }[] {
    const reply = this.runtime.ask((exports) => exports.model_nodes(this.address));
    const readNode = () => ({ op: reply.text(), isSupported: reply.int() !== 0 });
    return reply.list(() => reply.list(readNode)).flat();
  }

  exposeIntermediates(isolate: boolean): Pick<EntryPoint, "inputs" | "outputs"> {
    const reply = this.runtime.ask((exports) =>
      exports.model_expose_intermediates(this.address, isolate),
    );
    const results = reply.list((node) => reply.list(() => ({ ...reply.tensorInfo(), node })));
    return { outputs: results.flat(), inputs: reply.list(() => reply.tensorInfo()) };
  }

  openAxes(wanted: readonly WantedAxis[], carried: readonly CarriedEnds[]): InputAxis[] {
    const reply = this.runtime.ask((exports) => {
      this.#setRecords([...wanted, ...carried]);
      return exports.model_open_axes(this.address, wanted.length);
    });
    return reply.list(() => [reply.int(), reply.int(), reply.int()]);
  }

  /** `gpuBackend` is the number of the WebGPU backend that is offered each node first. */
  newInterpreter(
    { backend, threads, anyShape, carried }: InterpreterOptions,
    makeKernel: KernelFactory,
    gpuBackend = 0,
  ): RuntimeInterpreter {
    return new RuntimeInterpreter(this.#lease, makeKernel, (exports) => {
      this.#setRecords(carried);
      const isTuned = backend !== "reference";
      return exports.interpreter_new(this.address, isTuned, threads, anyShape, gpuBackend);
    });
  }

  /** About how many multiplications a run takes, at the shapes that the file declares. */
  work(): number {
    return this.runtime.guard(() => this.runtime.exports.gpu_model_work(this.address));
  }

  free(): void {
    const { runtime } = this;
    if (!runtime.hasTrapped) runtime.guard(() => runtime.exports.model_free(this.address));
  }

  #setRecords(records: readonly number[][]): void {
    this.runtime.setArgument(new Uint8Array(Int32Array.from(records.flat()).buffer));
  }
}
