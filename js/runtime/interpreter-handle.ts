// The other side of binding/interpreter.cc.
import type { InterpreterHandle, KernelFactory, Lap, Placement } from "../binding/binding.js";
import type { MemoryUse } from "../types.js";
import { CustomKernels } from "./custom-kernels.js";
import { type Address, type Exports, PAUSED, type ReplyAddress } from "./exports.js";
import type { Lease } from "./lease.js";
import type { Runtime } from "./runtime.js";
import { RuntimeTensor } from "./tensor.js";

/** It keeps its runtime alive until it is freed. */
export class RuntimeInterpreter implements InterpreterHandle {
  readonly runtime: Runtime;
  readonly address: Address;
  readonly #kernels: CustomKernels;
  readonly #lease: Lease;

  constructor(lease: Lease, makeKernel: KernelFactory, create: (exports: Exports) => ReplyAddress) {
    const runtime = (this.runtime = lease.runtime);
    this.#kernels = new CustomKernels(runtime, makeKernel);
    this.address = this.guard(() => {
      const reply = runtime.reply(create(runtime.exports));
      const [status, address] = [reply.int(), reply.size()];
      runtime.check(status, "invalid_model");
      return address;
    });
    this.#lease = lease.another();
  }

  guard<T>(calls: () => T): T {
    return this.runtime.guard(calls, this.#kernels);
  }

  tensor(subgraph: number, index: number): RuntimeTensor {
    const { runtime, address } = this;
    return new RuntimeTensor(runtime, runtime.exports.interpreter_tensor(address, subgraph, index));
  }

  carried(value: number): RuntimeTensor {
    const { runtime, address } = this;
    return new RuntimeTensor(runtime, runtime.exports.interpreter_carried(address, value));
  }

  resizeCarried(length: number): void {
    const { runtime, address } = this;
    runtime.guard(() =>
      runtime.check(runtime.exports.interpreter_resize_carried(address, length), "invalid_input"),
    );
  }

  run(subgraph: number, timeoutMs: number, resumes: boolean, laps?: Lap[]): boolean {
    const { runtime, address } = this;
    const result = laps
      ? runtime.exports.interpreter_profile(address, subgraph, resumes)
      : runtime.exports.interpreter_run(address, subgraph, timeoutMs, resumes);
    return this.settle(subgraph, result, laps);
  }

  /** The rest of `run`, given what its export returned. */
  settle(subgraph: number, status: number, laps?: Lap[]): boolean {
    const { runtime, address } = this;
    if (laps) {
      const reply = runtime.reply(status);
      status = reply.int();
      reply.list(() => laps.push({ subgraph: reply.int(), node: reply.int(), ms: reply.real() }));
    }
    if (status !== 0 && status !== PAUSED) {
      const shapesFit = runtime.exports.interpreter_is_prepared(address, subgraph);
      runtime.check(status, shapesFit ? "run_failed" : "invalid_input");
    }
    return status === 0;
  }

  abandonRun(): void {
    this.guard(() => this.runtime.exports.interpreter_abandon_run(this.address));
  }

  reset(): void {
    const { runtime, address } = this;
    runtime.guard(() => runtime.check(runtime.exports.interpreter_reset(address), "run_failed"));
  }

  fork(makeKernel: KernelFactory): RuntimeInterpreter {
    return new RuntimeInterpreter(this.#lease, makeKernel, (exports) =>
      exports.interpreter_fork(this.address),
    );
  }

  placement(): Placement[][] {
    const reply = this.runtime.ask((exports) => exports.interpreter_placement(this.address));
    const readNode = (): Placement => ({
      op: reply.text(),
      isFolded: reply.int() !== 0,
      delegate: reply.text(),
      reason: reply.text(),
    });
    return reply.list(() => reply.list(readNode));
  }

  memory(): MemoryUse {
    const reply = this.runtime.ask((exports) => exports.interpreter_memory(this.address));
    const [file, packed, arena] = [reply.size(), reply.size(), reply.size()];
    const heap = this.runtime.heap.memory.buffer.byteLength;
    return { file, packed, arena, planned: reply.real(), heap };
  }

  cancelFlag(): Int32Array {
    const { exports, heap } = this.runtime;
    return heap.view(Int32Array, exports.interpreter_cancel_flag(this.address), 1);
  }

  free(): void {
    const { runtime, address } = this;
    if (!runtime.hasTrapped) runtime.guard(() => runtime.exports.interpreter_free(address));
    this.#lease.release();
  }
}
