import { type ErrorCode, FlatrunError, isOutOfMemory, wrapError } from "../errors.js";
import {
  type Address,
  type Exports,
  FAILED,
  type GpuBackend,
  type KernelImports,
  LIMIT,
  type ReplyAddress,
  type Status,
} from "./exports.js";
import { Heap } from "./heap.js";
import { instantiate } from "./instantiate.js";
import { Reply } from "./reply.js";
import { Workers } from "./workers.js";

// In pages of 64 KiB, as in wasm/link.cmake.
const INITIAL_PAGES = 16;
const MOST_PAGES = 65536;
const FEWEST_PAGES = 1024;

// By the `Code` of core/base/status.h. Who is to blame for kInvalid depends on the call.
const ERROR_CODES: Record<Status, ErrorCode | undefined> = {
  2: "unsupported",
  3: "limit",
  4: "timeout",
  5: "aborted",
  6: "run_failed",
  8: "state_lost",
};

/** A shared memory reserves its maximum at once, which a phone may refuse. */
function reserveMemory(): WebAssembly.Memory {
  for (let maximum = MOST_PAGES; ; maximum /= 2) {
    try {
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared: true });
    } catch (error) {
      if (maximum === FEWEST_PAGES) throw wrapError("limit", "No memory could be reserved", error);
    }
  }
}

/** Answers the binary for one interpreter's custom nodes. */
export interface KernelHost {
  create(description: Reply): number;
  call(index: number, isRun: boolean, tensors: Reply): Status;
  /** What the latest failing call threw. */
  readonly cause: unknown;
}

/** Passes the questions about custom nodes to the interpreter that is being called. */
export const kernelImports = (runtime: () => Runtime): KernelImports => ({
  op_create: (description) => runtime().kernels!.create(runtime().reply(description)),
  op_call: (index, isRun, tensors) =>
    runtime().kernels!.call(index, isRun !== 0, runtime().reply(tensors)),
});

type Threads = Pick<Workers, "start" | "terminate">;

/** One instance of the binary, with its memory and its workers. js/native extends it to the addon. */
export class Runtime {
  readonly exports: Exports;
  readonly heap: Heap;
  readonly #workers: Threads;
  readonly #gpuBackends = new Map<number, GpuBackend>();
  #lastGpuBackend = 0;
  #trap: FlatrunError | undefined;
  /** That of the interpreter that is being called. */
  kernels: KernelHost | undefined;

  static async start(module: WebAssembly.Module): Promise<Runtime> {
    const memory = reserveMemory();
    const workers = new Workers(module, memory);
    const exports = await instantiate(module, memory, {
      spawn: (stackTop, start) => workers.assign({ stackTop, start }),
      ...kernelImports(() => runtime),
      gpu_call: (backend, ...request) => runtime.#gpuBackends.get(backend)!(...request),
    });
    const runtime: Runtime = new Runtime(exports, new Heap(memory), workers);
    exports._initialize();
    return runtime;
  }

  protected constructor(exports: Exports, heap: Heap, workers: Threads) {
    this.exports = exports;
    this.heap = heap;
    this.#workers = workers;
  }

  get hasTrapped(): boolean {
    return this.#trap !== undefined;
  }

  /** Resolves to how many of these threads can run, the caller's included. */
  async startThreads(wanted: number): Promise<number> {
    const threads = 1 + (await this.#workers.start(wanted - 1));
    this.guard(() => this.check(this.exports.pool_grow(threads), "limit"));
    return threads;
  }

  stopThreads(): void {
    // Chromium takes two seconds to end a worker that is inside wasm, and keeps the heap that long.
    if (!this.#trap) this.exports.pool_stop();
    this.#workers.terminate();
  }

  /** Gives the number by which the binary calls it. */
  addGpuBackend(backend: GpuBackend): number {
    this.#gpuBackends.set(++this.#lastGpuBackend, backend);
    return this.#lastGpuBackend;
  }

  removeGpuBackend(number: number): void {
    this.#gpuBackends.delete(number);
  }

  /** Every call into the binary is made in here. After a trap its memory cannot be trusted. */
  guard<T>(call: () => T, kernels?: KernelHost): T {
    if (this.#trap) throw this.#trap;
    const outer = this.kernels;
    this.kernels = kernels;
    try {
      return call();
    } catch (error) {
      if (error instanceof FlatrunError) throw error;
      if (isOutOfMemory(error)) throw wrapError("limit", "No room for a copy of a tensor", error);
      this.#workers.terminate();
      const context = "flatrun crashed; load the model again, and please report this";
      throw (this.#trap = wrapError("internal", context, error));
    } finally {
      this.kernels = outer;
    }
  }

  reply(address: ReplyAddress): Reply {
    return new Reply(this.heap, this.allocated(address));
  }

  /** Makes one call whose result is a reply. */
  ask(question: (exports: Exports) => ReplyAddress): Reply {
    return this.guard(() => this.reply(question(this.exports)));
  }

  check(status: Status, blame: ErrorCode): void {
    if (status === 0) return;
    const message = this.reply(this.exports.last_error()).text();
    const options = status === FAILED ? { cause: this.kernels?.cause } : undefined;
    throw new FlatrunError(ERROR_CODES[status] ?? blame, message, options);
  }

  /** Passes on the address of an allocation that succeeded. */
  allocated(address: Address): Address {
    if (address === 0) this.check(LIMIT, "limit");
    return address;
  }

  /** Sets what the next call reads as its `Argument()`. */
  setArgument(value: string | Uint8Array): void {
    const bytes = typeof value === "string" ? new TextEncoder().encode(value) : value;
    const address = this.allocated(this.exports.argument_reserve(bytes.length));
    this.heap.bytes(address, bytes.length).set(bytes);
  }
}
