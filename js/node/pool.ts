import { availableParallelism } from "node:os";
import { abortable, abortError, checkSignal } from "../abort.js";
import { attemptLoad } from "../attempt.js";
import { FlatrunError, invalidInput } from "../errors.js";
import { load } from "../index.js";
import { namedLike } from "../source.js";
import { readFiles, sourcesOf } from "../transfer.js";
import type { InputList, Model, Runner, RunOptions, Source } from "../types.js";
import type { WorkerOptions } from "../worker/protocol.js";
import { copyOf } from "./copy.js";
import { Scheduler } from "./scheduler.js";
import { Slot } from "./slot.js";
import type { Pool, PoolOptions, PoolRunner } from "./types.js";

const MAX_SIZE = 256;
const DEFAULT_MAX_QUEUE = 1024;

function sizesOf(options: PoolOptions): { size: number; maxQueue: number } {
  const { size = Math.min(availableParallelism(), MAX_SIZE), maxQueue = DEFAULT_MAX_QUEUE } =
    options;
  if (!Number.isInteger(size) || size < 1) {
    throw invalidInput(`size must be a whole number from 1, not ${String(size)}`);
  }
  if (size > MAX_SIZE) throw new FlatrunError("limit", `${size} workers; the most is ${MAX_SIZE}`);
  if (!(Number.isInteger(maxQueue) && maxQueue >= 0) && maxQueue !== Infinity) {
    throw invalidInput(`maxQueue must be a whole number from 0, not ${String(maxQueue)}`);
  }
  return { size, maxQueue };
}

/** Reads the files once, so that a worker that starts later gets the same model. */
async function createLoader(
  source: Source,
  options: PoolOptions,
): Promise<(more: Pick<WorkerOptions, "signal" | "onDeath">) => Promise<Model>> {
  const { backend = "auto", resize, entry, maxMemoryBytes, customOps } = options;
  if ((backend as string) === "webgpu") {
    throw new FlatrunError("backend", 'A pool runs on the CPU: use "cpu" or "reference"');
  }
  const onProgress = options.onProgress?.bind(options);
  const [[, bytes], ...weights] = await attemptLoad(source, options.signal, (signal) =>
    abortable(readFiles(sourcesOf(source, options), { signal, onProgress }), signal),
  );
  const file = namedLike(source, bytes);
  const settings: WorkerOptions = {
    resize,
    entry,
    maxMemoryBytes,
    customOps,
    externalWeights: Object.fromEntries(weights),
    backend: backend === "auto" ? "cpu" : backend,
    threads: 1,
    worker: true,
    stateless: true,
    movesInputs: true,
  };
  return (more) => load(file, { ...settings, ...more });
}

function poolRunner(scheduler: Scheduler, model: Model, signature?: string): PoolRunner {
  const runnerOf = (model: Model): Runner =>
    signature === undefined ? model : model.signatures[signature];
  async function run(inputs: unknown, options?: RunOptions) {
    const settings = { ...options, signal: checkSignal(options?.signal) };
    if (settings.signal?.aborted) throw abortError(settings.signal);
    scheduler.checkRoom();
    const kept = copyOf(inputs) as InputList;
    return scheduler.add((model) => runnerOf(model).run(kept, settings), settings);
  }
  const { inputs, outputs } = runnerOf(model);
  return { inputs, outputs, run: run as PoolRunner["run"] };
}

/** Loads a model in several worker threads. */
export async function createPool(source: Source, options?: PoolOptions): Promise<Pool> {
  options ??= {};
  const { size, maxQueue } = sizesOf(options);
  const loadModel = await createLoader(source, options);
  // The caller's signal is for these first loads only.
  let { signal } = options;
  const slots = Array.from(
    { length: size },
    () => new Slot((onDeath) => loadModel({ signal, onDeath })),
  );
  const scheduler = new Scheduler(slots, maxQueue);
  const dispose = (): void => scheduler.dispose();
  const [model] = await Promise.all(slots.map((slot) => slot.ready())).catch((error: unknown) => {
    dispose();
    throw error;
  });
  signal = undefined;

  // With no prototype, a key such as "constructor" is only there if the model has it.
  const signatures = Object.create(null) as Record<string, PoolRunner>;
  for (const key of Object.keys(model.signatures)) {
    signatures[key] = poolRunner(scheduler, model, key);
  }
  return {
    ...poolRunner(scheduler, model),
    signatures,
    metadata: model.metadata,
    size,
    get pending() {
      return scheduler.pending;
    },
    dispose,
    [Symbol.dispose]: dispose,
  };
}
