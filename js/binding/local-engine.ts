import type { Engine } from "../engine.js";
import { disposedError, overLimit } from "../errors.js";
import type { Feed } from "../tensors/input.js";
import type { CustomOp, MemoryUse, NodePlacement, NodeTime, Tensor, TensorInfo } from "../types.js";
import type {
  EntryPoint,
  InterpreterHandle,
  InterpreterOptions,
  KernelFactory,
  Lap,
} from "./binding.js";
import { CustomNodes } from "./custom-ops.js";
import { describePlacement } from "./placement.js";
import { TensorPort } from "./tensor-port.js";

/** The copies of more are sized first, since a file can list one large tensor again and again. */
const FEW_OUTPUTS = 4;

export interface LocalSettings extends InterpreterOptions {
  maxMemoryBytes: number;
  customOps: ReadonlyMap<string, CustomOp>;
  /** Why `auto` chose the CPU. */
  whyNotGpu?: string;
}

export interface Ports<P = TensorPort> {
  inputs: P[];
  outputs: P[];
}

const readPort = (port: TensorPort): Tensor => port.read();

/** Owns one interpreter on this thread, of any binding. Every call is synchronous. */
export class LocalEngine implements Engine {
  readonly settings: LocalSettings;
  readonly #customNodes: CustomNodes;
  readonly #ports = new Map<EntryPoint, Ports>();
  #handle: InterpreterHandle | undefined;

  constructor(settings: LocalSettings, create: (makeKernel: KernelFactory) => InterpreterHandle) {
    const customNodes = (this.#customNodes = new CustomNodes(settings.customOps));
    this.settings = settings;
    try {
      this.#handle = create(customNodes.makeKernel);
    } catch (error) {
      throw customNodes.error ?? error;
    }
    if (!customNodes.error) return;
    this.#handle.free();
    throw customNodes.error;
  }

  fork(): LocalEngine {
    return new LocalEngine(this.settings, (makeKernel) => this.held().fork(makeKernel));
  }

  run(entry: EntryPoint, feeds: readonly Feed[], timeoutMs: number): Tensor[] {
    return this.runWith(entry, feeds, timeoutMs, readPort);
  }

  /** `copy` takes each output out of the interpreter. */
  runWith<T>(
    entry: EntryPoint,
    feeds: readonly Feed[],
    timeoutMs: number,
    copy: (port: TensorPort) => T,
  ): T[] {
    const handle = this.held();
    return handle.guard(() => {
      const { outputs } = this.feed(entry, feeds);
      this.advance(entry, timeoutMs, false);
      try {
        return this.read(outputs, copy);
      } catch (error) {
        handle.abandonRun();
        throw error;
      }
    });
  }

  abandonRun(): void {
    this.held().abandonRun();
  }

  hasCustomState(): boolean {
    return this.#customNodes.hasState;
  }

  profile(entry: EntryPoint, feeds: readonly Feed[]): NodeTime[] {
    const laps: Lap[] = [];
    this.held().guard(() => this.feed(entry, feeds));
    this.advance(entry, -1, false, laps);
    return this.timesOf(entry, laps);
  }

  /** Writes the inputs. Use it within the handle's `guard`. */
  feed(entry: EntryPoint, feeds: readonly Feed[]): Ports {
    const ports = this.#ports.get(entry) ?? this.#openPorts(entry);
    for (let i = 0; i < feeds.length; i++) ports.inputs[i].write(feeds[i]);
    return ports;
  }

  /** Copies the outputs. Use it within the handle's `guard`. */
  read<T = Tensor>(
    outputs: readonly TensorPort[],
    copy = readPort as (port: TensorPort) => T,
  ): T[] {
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
    const handle = this.held();
    return handle.guard(() => handle.run(entry.subgraph, timeoutMs, resumes, laps));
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
    this.held().reset();
    this.#customNodes.reset();
  }

  resizeCarried(length: number): void {
    this.held().resizeCarried(length);
  }

  placement(): NodePlacement[] {
    const { backend, whyNotGpu } = this.settings;
    return describePlacement(this.held().placement(), backend, whyNotGpu);
  }

  memory(): MemoryUse {
    return this.held().memory();
  }

  cancelFlag(): Int32Array {
    return this.held().cancelFlag();
  }

  assertUsable(): void {
    this.held();
  }

  /** Calling it again does nothing. */
  free(): void {
    const handle = this.#handle;
    this.#handle = undefined;
    // Their views would keep the whole memory alive.
    this.#ports.clear();
    handle?.free();
  }

  protected held(): InterpreterHandle {
    if (!this.#handle) throw disposedError();
    return this.#handle;
  }

  #openPorts(entry: EntryPoint): Ports {
    const open = (info: TensorInfo): TensorPort =>
      new TensorPort(this.held().tensor(entry.subgraph, info.index), info);
    const ports = { inputs: entry.inputs.map(open), outputs: entry.outputs.map(open) };
    this.#ports.set(entry, ports);
    return ports;
  }
}
