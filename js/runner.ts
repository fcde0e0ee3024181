import { type Call, checkCall } from "./call.js";
import type { Awaitable, Engine } from "./engine.js";
import { FlatrunError } from "./errors.js";
import { outputNamer } from "./names.js";
import type { Queue } from "./queue.js";
import type { EntryPoint } from "./binding/binding.js";
import { snapshot } from "./tensors/input.js";
import type {
  GpuRunOptions,
  GpuTensor,
  InputList,
  InputRecord,
  NodeTime,
  Runner,
  RunOptions,
  Tensor,
  TensorInfo,
} from "./types.js";

/** What a model and its signatures share. The model is freed once none of them can reach it. */
export interface Session {
  readonly engine: Engine;
  readonly queue: Queue;
  readonly allowsSync: boolean;
}

type Inputs = InputList | InputRecord;
type Output = Tensor | GpuTensor;
type Outputs = Output[] | Record<string, Output>;
type Options = RunOptions | GpuRunOptions;

/** Runs one entry point, when its turn comes. */
export class EntryRunner implements Runner {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly subgraph: number;
  readonly subgraphOrder: Runner["subgraphOrder"];
  readonly #session: Session;
  readonly #entry: EntryPoint;
  readonly #signature: EntryPoint | undefined;

  /** `signature` is the model's only one, if `entry` is its first subgraph. */
  constructor(session: Session, entry: EntryPoint, signature?: EntryPoint) {
    this.#session = session;
    this.#entry = entry;
    this.#signature = signature;
    this.subgraph = entry.subgraph;
    this.subgraphOrder = entry.subgraphOrder;
    // Copies, so that nothing a caller does to them can reach the heap.
    this.inputs = entry.inputs.map((info) => ({ ...info, shape: [...info.shape] }));
    this.outputs = entry.outputs.map((info) => ({ ...info, shape: [...info.shape] }));
  }

  run(inputs: InputList, options?: RunOptions): Promise<Tensor[]>;
  run(inputs: InputRecord, options?: RunOptions): Promise<Record<string, Tensor>>;
  run(inputs: InputList, options: GpuRunOptions): Promise<GpuTensor[]>;
  run(inputs: InputRecord, options: GpuRunOptions): Promise<Record<string, GpuTensor>>;
  async run(inputs: Inputs, options?: Options): Promise<Outputs> {
    const { queue } = this.#session;
    const call = this.#check(inputs, options);
    const job = this.#runJob(call);
    return queue.isBusy ? queue.add(job, call.signal) : queue.now(job, call.signal);
  }

  runSync(inputs: InputList, options?: RunOptions): Tensor[];
  runSync(inputs: InputRecord, options?: RunOptions): Record<string, Tensor>;
  runSync(inputs: Inputs, options?: RunOptions): Outputs {
    const call = this.#check(inputs, options);
    return this.#now("runSync", this.#runJob(call), call.signal);
  }

  async profile(inputs: Inputs): Promise<NodeTime[]> {
    return this.#session.queue.add(this.#profileJob(inputs));
  }

  profileSync(inputs: Inputs): NodeTime[] {
    return this.#now("profileSync", this.#profileJob(inputs));
  }

  #now<T>(method: string, job: () => Awaitable<T>, signal?: AbortSignal): T {
    if (IS_NODE && this.#session.engine.blocking) {
      return this.#session.queue.now(() => this.#session.engine.blocking!(job), signal) as T;
    }
    if (this.#session.allowsSync) return this.#session.queue.now(job, signal) as T;
    const needs = `load() with backend ${IS_NODE ? '"native", ' : ""}"cpu" or "reference", and no worker`;
    throw new FlatrunError("backend", `${method} needs ${needs}`);
  }

  #check(inputs: Inputs, options?: Options): Call {
    const call = checkCall(this.#session.engine, this.#entry, this.#signature, inputs, options);
    // The caller may refill its buffers while the call waits.
    if (this.#session.queue.isBusy) call.feeds = call.feeds.map(snapshot);
    return call;
  }

  #profileJob(inputs: Inputs): () => Awaitable<NodeTime[]> {
    const { entry, feeds } = this.#check(inputs);
    return () => this.#session.engine.profile(entry, feeds);
  }

  #runJob({
    entry,
    feeds,
    byName,
    toGpu,
    timeoutMs,
    signal,
    draw,
  }: Call): () => Awaitable<Outputs> {
    const named = byName && outputNamer(entry, this.#signature);
    return () => {
      const result = toGpu
        ? this.#session.engine.runToGpu!(entry, feeds, timeoutMs)
        : this.#session.engine.run(entry, feeds, timeoutMs, signal, draw);
      if (!named) return result;
      return result instanceof Promise ? result.then(named<Output>) : named<Output>(result);
    };
  }
}
