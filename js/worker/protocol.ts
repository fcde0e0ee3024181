// What a model's worker is told, and what it answers. It gets one request at a time.
import type { Draw, EngineSettings } from "../engine.js";
import type { ErrorCode } from "../errors.js";
import type { NamedAxis } from "../open-axes.js";
import type { AssetName } from "../platform/platform.js";
import type { Description, EntryPoint } from "../binding/binding.js";
import type { NumericData } from "../tensors/dtypes.js";
import type { Feed } from "../tensors/input.js";
import type { LoadOptions, MemoryUse, NodePlacement } from "../types.js";
import type { PipedFile } from "./pipe.js";

/** The scripts and binaries that the worker may need in its turn, or their absolute places. */
export type Scripts = Partial<Record<AssetName, string | BufferSource>>;

export interface WorkerOptions extends LoadOptions {
  /** For pools: the worker sends a `PoolGreeting` through this, and then answers offers on it. */
  poolPort?: MessagePort;
  /** For flatrun/text: see js/open-axes.ts. */
  openAxes?: readonly NamedAxis[];
}

export interface Opening {
  /** Or the path of the addon. */
  binary: WebAssembly.Module | string;
  /** The model's own file comes first. */
  files: [name: string, content: PipedFile | Blob][];
  options: WorkerOptions;
  customOpsUrl: string | undefined;
}

export interface RunInputs {
  entry: number;
  feeds: Feed[];
  /** Whether this engine's last run ended too late: it had been aborted, and must not count. */
  abandonsLastRun?: boolean;
}

export type Call =
  | { method: "open"; opening: Opening; forks: number[] }
  | ({ method: "run"; timeoutMs: number; draw?: Draw } & RunInputs)
  | ({ method: "profile" } & RunInputs)
  | { method: "fork"; parent: number }
  | { method: "resizeCarried"; length: number }
  | { method: "reset" | "free" };

/** `id` is the engine that is called, or created. */
export type Request = Call & { id: number };

/** What a model's getters give, which cannot wait for the worker. */
export interface EngineState {
  settings: EngineSettings;
  memory: MemoryUse;
  /** Sent when it may have changed. */
  placement: NodePlacement[];
  /** Only where memory can be shared. */
  cancelFlag?: Int32Array;
}

export interface Answer {
  value?: unknown;
  error?: { code: ErrorCode; message: string; cause: unknown };
  state?: Partial<EngineState>;
}

export interface PoolGreeting extends Pick<Description, "isStreaming"> {
  cancelFlag: Int32Array;
  /** Shared, with a place for the current run and for the next. */
  tickets: Int32Array;
}

/** An input or an output of a pool's run. Strings are one array, laid out by `packStrings`, since an object for each would be slow to pass. */
export interface PoolTensor {
  shape: readonly number[];
  data: NumericData;
}

export interface PoolAnswer extends Answer {
  value?: PoolTensor[];
  /** The size of the worker's heap, after a run. */
  heapBytes: number;
}

/** A run of a pool, which starts from a reset. */
export interface PoolRun {
  signature: string | undefined;
  feeds: PoolTensor[];
  /** Whether large outputs are in `pagedArray`s, which not every API takes. */
  isPaged?: boolean;
  /** For the copies of its outputs together, which the memory cap does not count. */
  maxOutputBytes?: number;
  timeoutMs: number;
}

/** It is open for as long as its place in the worker's `tickets` holds its number, 0 or more. */
export type Ticket = [place: number, number: number];

export interface PoolOffer extends PoolRun {
  /** The worker claims it to begin the run, and the pool to take the run back. */
  ticket: Ticket;
}

/** Only the first claim of a ticket succeeds. */
export function claim(tickets: Int32Array, [place, number]: Ticket): boolean {
  return Atomics.compareExchange(tickets, place, number, -1) === number;
}

/** A call names an entry point by its place in this list. */
export function entriesOf({ main, signatures }: Description): EntryPoint[] {
  return [main, ...signatures.map(([, entry]) => entry)];
}

/** The buffers that can be moved with a message, of tensors that own theirs. */
export function buffersOf(tensors: readonly { data: unknown }[]): ArrayBuffer[] {
  return tensors.flatMap(({ data }) =>
    ArrayBuffer.isView(data) ? (data.buffer as ArrayBuffer) : [],
  );
}
