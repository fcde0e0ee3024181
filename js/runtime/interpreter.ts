import type { CarriedEnds } from "../carry.js";
import type { Engine } from "../engine.js";
import { disposedError, overLimit } from "../errors.js";
import type { Feed } from "../tensors/input.js";
import type { CustomOp, MemoryUse, NodePlacement, NodeTime, Tensor, TensorInfo } from "../types.js";
import { CustomNodes } from "./custom-ops.js";
import { type Address, type Exports, PAUSED, type ReplyAddress, type Status } from "./exports.js";
import type { Lease } from "./lease.js";
import type { EntryPoint, ModelFile } from "./model-file.js";
import { readPlacement } from "./placement.js";
import type { Runtime } from "./runtime.js";
import { TensorPort } from "./tensor-port.js";

/** The copies of more are sized first, since a file can list one large tensor again and again. */
const FEW_OUTPUTS = 4;

export interface InterpreterSettings {
  backend: "cpu" | "reference";
  threads: number;
  anyShape: boolean;
  maxMemoryBytes: number;
  customOps: ReadonlyMap<string, CustomOp>;
  carried: readonly CarriedEnds[];
  /** The number of the WebGPU backend that is offered each node first. */
  gpuBackend?: number;
  /** Why `auto` chose the CPU. */
  whyNotGpu?: string;
}

export interface Lap {
  subgraph: number;
  node: number;
  ms: number;
}

export interface Ports {
  inputs: TensorPort[];
  outputs: TensorPort[];
}

const readPort = (port: TensorPort): Tensor => port.read();

/** Owns one interpreter in the heap. Every call is synchronous. */
export class Interpreter implements Engine {
  readonly settings: InterpreterSettings;
  readonly #address: Address;
  readonly #customNodes: CustomNodes;
  readonly #ports = new Map<EntryPoint, Ports>();
  #lease: Lease | undefined;

  static create(lease: Lease, file: ModelFile, settings: InterpreterSettings): Interpreter {
    const { backend, threads, anyShape, gpuBackend = 0 } = settings;
    return new Interpreter(lease, settings, (exports) => {
      lease.runtime.setArgument(new Uint8Array(Int32Array.from(settings.carried.flat()).buffer));
      return exports.interpreter_new(file.address, backend === "cpu", threads, anyShape, gpuBackend);
    });
  }

  private constructor(
    lease: Lease,
    settings: InterpreterSettings,
    create: (exports: Exports) => ReplyAddress,
  ) {
    const { runtime } = lease;
    const customNodes = (this.#customNodes = new CustomNodes(settings.customOps));
    this.settings = settings;
    this.#address = runtime.guard(() => {
      const reply = runtime.reply(create(runtime.exports));
      const [status, address] = [reply.int(), reply.int()];
      if (customNodes.error) {
        runtime.exports.interpreter_free(address);
        throw customNodes.error;
      }
      runtime.check(status, "invalid_model");
      return address;
    }, customNodes);
    this.#lease = lease.another();
  }

  fork(): Interpreter {
    return new Interpreter(this.#held(), this.settings, (exports) =>
      exports.interpreter_fork(this.#address),
    );
  }

  run(entry: EntryPoint, feeds: readonly Feed[], timeoutMs: number): Tensor[] {
    return this.runWith(entry, feeds, timeoutMs, readPort);
  }

  /** `copy` takes each output out of the heap. */
  runWith<T>(
    entry: EntryPoint,
    feeds: readonly Feed[],
    timeoutMs: number,
    copy: (port: TensorPort) => T,
  ): T[] {
    return this.inside((runtime) => {
      const { outputs } = this.feed(entry, feeds);
      const status = runtime.exports.interpreter_run(
        this.#address,
        entry.subgraph,
        timeoutMs,
        false,
      );
      this.#checkRun(runtime, entry, status);
      try {
        return this.#copyOutputs(outputs, copy);
      } catch (error) {
        this.abandonRun();
        throw error;
      }
    });
  }

  /**
   * For a run whose outputs will not reach the caller, though it may have ended. It is undone, or
   * else later runs give `state_lost`.
   */
  abandonRun(): void {
    this.inside(({ exports }, address) => exports.interpreter_abandon_run(address));
  }

  hasCustomState(): boolean {
    return this.#customNodes.hasState;
  }

  profile(entry: EntryPoint, feeds: readonly Feed[]): NodeTime[] {
    const laps: Lap[] = [];
    this.inside(() => this.feed(entry, feeds));
    this.advance(entry, -1, false, laps);
    return this.timesOf(entry, laps);
  }

  /** For calls into the binary that concern this interpreter. */
  inside<T>(call: (runtime: Runtime, address: Address) => T): T {
    const { runtime } = this.#held();
    return runtime.guard(() => call(runtime, this.#address), this.#customNodes);
  }

  /** Writes the inputs. Use it `inside`. */
  feed(entry: EntryPoint, feeds: readonly Feed[]): Ports {
    const ports = this.#ports.get(entry) ?? this.#openPorts(this.#held().runtime, entry);
    for (let i = 0; i < feeds.length; i++) ports.inputs[i].write(feeds[i]);
    return ports;
  }

  /** Copies the outputs. Use it `inside`. */
  read(outputs: readonly TensorPort[]): Tensor[] {
    return this.#copyOutputs(outputs, readPort);
  }

  #copyOutputs<T>(outputs: readonly TensorPort[], copy: (port: TensorPort) => T): T[] {
    if (outputs.length > FEW_OUTPUTS) {
      const bytes = outputs.reduce((sum, port) => sum + port.bytes(), 0);
      const cap = this.settings.maxMemoryBytes;
      if (bytes > cap)
        throw overLimit(`The outputs have ${bytes} bytes, past the memory cap of ${cap}`);
    }
    return outputs.map(copy);
  }

  /** Starts or resumes a run, and times it if given `laps`. False if it paused for the GPU. */
  advance(entry: EntryPoint, timeoutMs: number, resumes: boolean, laps?: Lap[]): boolean {
    return this.inside((runtime, address) => {
      const { exports } = runtime;
      const reply =
        laps && runtime.reply(exports.interpreter_profile(address, entry.subgraph, resumes));
      const status =
        reply?.int() ?? exports.interpreter_run(address, entry.subgraph, timeoutMs, resumes);
      reply?.list(() => laps!.push({ subgraph: reply.int(), node: reply.int(), ms: reply.real() }));
      if (status !== PAUSED) this.#checkRun(runtime, entry, status);
      return status !== PAUSED;
    });
  }

  timesOf(entry: EntryPoint, laps: readonly Lap[]): NodeTime[] {
    const times = this.placement().flatMap(({ subgraph, ...node }) =>
      subgraph === entry.subgraph ? { ...node, ms: 0 } : [],
    );
    for (const { subgraph, node, ms } of laps) {
      if (subgraph === entry.subgraph) times[node].ms += ms;
    }
    return times;
  }

  reset(): void {
    const { runtime } = this.#held();
    runtime.guard(() => {
      runtime.check(runtime.exports.interpreter_reset(this.#address), "run_failed");
    });
    this.#customNodes.reset();
  }

  placement(): NodePlacement[] {
    const { backend, whyNotGpu } = this.settings;
    const reply = this.#held().runtime.ask((exports) =>
      exports.interpreter_placement(this.#address),
    );
    return readPlacement(reply, backend, whyNotGpu);
  }

  memory(): MemoryUse {
    const { runtime } = this.#held();
    const reply = runtime.ask((exports) => exports.interpreter_memory(this.#address));
    const heap = runtime.heap.memory.buffer.byteLength;
    return { file: reply.size(), packed: reply.size(), arena: reply.size(), planned: reply.real(), heap };
  }

  cancelFlag(): Int32Array {
    const { exports, heap } = this.#held().runtime;
    return heap.view(Int32Array, exports.interpreter_cancel_flag(this.#address), 1);
  }

  assertUsable(): void {
    this.#held();
  }

  /** Calling it again does nothing. */
  free(): void {
    const lease = this.#lease;
    if (!lease) return;
    this.#lease = undefined;
    // Their views would keep the whole memory alive.
    this.#ports.clear();
    const { runtime } = lease;
    if (!runtime.hasTrapped) runtime.guard(() => runtime.exports.interpreter_free(this.#address));
    lease.release();
  }

  #held(): Lease {
    if (!this.#lease) throw disposedError();
    return this.#lease;
  }

  #openPorts(runtime: Runtime, entry: EntryPoint): Ports {
    const open = (info: TensorInfo): TensorPort => {
      const tensor = runtime.exports.interpreter_tensor(this.#address, entry.subgraph, info.index);
      return new TensorPort(runtime, tensor, info);
    };
    const ports = { inputs: entry.inputs.map(open), outputs: entry.outputs.map(open) };
    this.#ports.set(entry, ports);
    return ports;
  }

  #checkRun(runtime: Runtime, entry: EntryPoint, status: Status): void {
    if (status === 0) return;
    const shapesFit = runtime.exports.interpreter_is_prepared(this.#address, entry.subgraph);
    runtime.check(status, shapesFit ? "run_failed" : "invalid_input");
  }
}
