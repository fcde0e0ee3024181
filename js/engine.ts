import type { EntryPoint } from "./binding/binding.js";
import type { Feed } from "./tensors/input.js";
import type {
  GpuTensor,
  MemoryUse,
  Model,
  NodePlacement,
  NodeTime,
  Tensor,
  TensorInfo,
} from "./types.js";

export type Awaitable<T> = T | Promise<T>;

export interface EngineSettings {
  backend: Model["backend"];
  threads: number;
  anyShape: boolean;
}

/**
 * For flatrun/text: how to draw a token from the output `logits`, as js/text/sample.ts does. An engine
 * that has them on a GPU gives one int32 in their place: the id, or -1 if the highest is not finite.
 */
export interface Draw {
  /** The index of their tensor. */
  logits: number;
  temperature: number;
  topK: number;
  topP: number;
  suppressed: readonly number[];
  uniform: number;
}

/**
 * What does a model's work, on this thread or in a worker. It gets one call at a time, with inputs
 * that are checked, and reads them before it returns.
 */
export interface Engine {
  readonly settings: EngineSettings;
  run(
    entry: EntryPoint,
    feeds: readonly Feed[],
    timeoutMs: number,
    signal?: AbortSignal,
    draw?: Draw,
  ): Awaitable<Tensor[]>;
  profile(entry: EntryPoint, feeds: readonly Feed[]): Awaitable<NodeTime[]>;
  reset(): Awaitable<void>;
  /** Gives the open axes of the carried tensors this length, and keeps their values. */
  resizeCarried(length: number): Awaitable<void>;
  fork(): Awaitable<Engine>;
  placement(): NodePlacement[];
  memory(): MemoryUse;
  assertUsable(): void;
  /** Undoes a run that ended but whose outputs were not delivered, or else marks the state as lost. */
  abandonRun?(): void;
  /** Whether a custom operator keeps anything between runs. */
  hasCustomState?(): boolean;
  /** A word of shared memory. Another thread stops the run that is under way by setting it. */
  cancelFlag?(): Int32Array;
  /** Ends the call that is under way, because `free` is to follow. */
  interrupt?(): void;
  free(): void;
  /** If `run` and `profile` work on another thread: within `job` they work on the caller's. */
  blocking?<T>(job: () => T): T;
  /** About what its workers take, beyond `memory`. */
  readonly workerBytes?: number;

  /** Only an engine that has a GPU, and is on the caller's thread, has these. */
  readonly device?: GPUDevice;
  takeInput?(input: GpuTensor, info: TensorInfo): Feed;
  runToGpu?(entry: EntryPoint, feeds: readonly Feed[], timeoutMs: number): Promise<GpuTensor[]>;
}
