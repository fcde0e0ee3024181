import { checkSignal } from "./abort.js";
import type { Awaitable, Engine } from "./engine.js";
import { FlatrunError, invalidInput, kindOf, quote } from "./errors.js";
import type { Queue } from "./queue.js";
import type { EntryPoint } from "./runtime/model-file.js";
import { type Feed, isGpuTensor, isShaped, snapshot, toFeed } from "./tensors/input.js";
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
type Options = RunOptions | GpuRunOptions | undefined;

const listNames = (infos: readonly TensorInfo[]): string =>
  infos.map(({ name }) => quote(name)).join(", ");

const needsGpu = (what: string): FlatrunError =>
  new FlatrunError("backend", `${what} needs a model that runs on WebGPU, with no worker`);

/** Gives the time-out, which is negative if there is none. */
function checkOptions(options: Options, engine: Engine): number {
  checkSignal(options?.signal);
  const outputs = options?.outputs ?? "cpu";
  if (outputs !== "cpu" && outputs !== "gpu") throw invalidInput("outputs must be cpu or gpu");
  if (outputs === "gpu" && !engine.device) throw needsGpu('outputs: "gpu"');
  const timeoutMs = options?.timeoutMs;
  if (timeoutMs === undefined) return -1;
  if (typeof timeoutMs === "number" && timeoutMs >= 0) return timeoutMs;
  throw invalidInput("timeoutMs must be a number, 0 or more");
}

/** Runs one entry point, on inputs in any of the forms that the API takes. */
export class EntryRunner implements Runner {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly subgraphOrder: Runner["subgraphOrder"];
  readonly #session: Session;
  readonly #entry: EntryPoint;

  constructor(session: Session, entry: EntryPoint) {
    this.#session = session;
    this.#entry = entry;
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
    const job = this.#job(inputs, options);
    return queue.isBusy ? queue.add(job, options?.signal) : queue.now(job, options?.signal);
  }

  runSync(inputs: InputList, options?: RunOptions): Tensor[];
  runSync(inputs: InputRecord, options?: RunOptions): Record<string, Tensor>;
  runSync(inputs: Inputs, options?: RunOptions): Outputs {
    const job = this.#job(inputs, options);
    return this.#now("runSync", job, options?.signal);
  }

  async profile(inputs: Inputs): Promise<NodeTime[]> {
    return this.#session.queue.add(this.#profileJob(inputs));
  }

  profileSync(inputs: Inputs): NodeTime[] {
    return this.#now("profileSync", this.#profileJob(inputs));
  }

  #now<T>(method: string, job: () => Awaitable<T>, signal?: AbortSignal): T {
    if (this.#session.allowsSync) return this.#session.queue.now(job, signal) as T;
    const needs = 'load() with backend "cpu" or "reference", and no worker';
    throw new FlatrunError("backend", `${method} needs ${needs}`);
  }

  #profileJob(inputs: Inputs): () => Awaitable<NodeTime[]> {
    const feeds = this.#feeds(inputs, this.#isRecord(inputs));
    return () => this.#session.engine.profile(this.#entry, feeds);
  }

  #job(inputs: Inputs, options: Options): () => Awaitable<Outputs> {
    const byName = this.#isRecord(inputs);
    const feeds = this.#feeds(inputs, byName);
    const timeoutMs = checkOptions(options, this.#session.engine);
    const toGpu = options?.outputs === "gpu";
    const { outputs } = this.#entry;
    if (byName) checkDistinct(outputs);
    const signal = options?.signal;
    return () => {
      const result = toGpu
        ? this.#session.engine.runToGpu!(this.#entry, feeds, timeoutMs)
        : this.#session.engine.run(this.#entry, feeds, timeoutMs, signal);
      if (!byName) return result;
      const named = (tensors: Output[]): Outputs =>
        Object.fromEntries(outputs.map(({ name }, i) => [name, tensors[i]]));
      return result instanceof Promise ? result.then(named) : named(result);
    };
  }

  #isRecord(inputs: unknown): boolean {
    if (Array.isArray(inputs) || ArrayBuffer.isView(inputs) || isGpuTensor(inputs)) return false;
    if (kindOf(inputs) !== "Object") {
      throw invalidInput(
        `Inputs must be a typed array, a tensor, an Array or a record, not ${kindOf(inputs)}`,
      );
    }
    if (!isShaped(inputs)) return true;
    const infos = this.#entry.inputs;
    const isInputName = (key: string): boolean => infos.some(({ name }) => name === key);
    // A lone tensor can only be meant for a model with one input.
    return isInputName("data") && (infos.length > 1 || Object.keys(inputs).every(isInputName));
  }

  #feeds(inputs: Inputs, byName: boolean): Feed[] {
    const { engine, queue } = this.#session;
    engine.assertUsable();
    const infos = this.#entry.inputs;
    const list = byName
      ? inOrder(inputs as InputRecord, infos)
      : Array.isArray(inputs)
        ? inputs
        : [inputs];
    if (list.length !== infos.length) {
      throw invalidInput(
        `The model takes ${infos.length} input(s) (${listNames(infos)}), but was given ` +
          `${list.length}. An Array is the list of inputs: write [[1, 2]] for one input's values`,
      );
    }
    const feeds = infos.map((info, i) => {
      const input: unknown = list[i];
      if (!isGpuTensor(input)) return toFeed(input, info, engine.settings.anyShape);
      if (!engine.takeInput) throw needsGpu("A GpuTensor");
      return engine.takeInput(input, info);
    });
    return queue.isBusy ? feeds.map(snapshot) : feeds;
  }
}

/** One tensor may be listed twice, but two tensors cannot share a key. */
function checkDistinct(infos: readonly TensorInfo[]): void {
  const indices = new Map<string, number>();
  for (const { name, index } of infos) {
    if ((indices.get(name) ?? index) !== index) {
      throw invalidInput(`Several tensors are named ${quote(name)}: pass an Array of inputs`);
    }
    indices.set(name, index);
  }
}

function inOrder(record: InputRecord, infos: readonly TensorInfo[]): unknown[] {
  checkDistinct(infos);
  const refuse = (problem: string): never => {
    throw invalidInput(`${problem}; the inputs are ${listNames(infos)}`);
  };
  for (const key of Object.keys(record)) {
    if (!infos.some(({ name }) => name === key)) refuse(`There is no input ${quote(key)}`);
  }
  return infos.map(({ name }) =>
    Object.hasOwn(record, name) ? record[name] : refuse(`Input ${quote(name)} is missing`),
  );
}
