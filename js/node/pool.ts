import { availableParallelism } from "node:os";
import { abortable } from "../abort.js";
import { attemptLoad } from "../attempt.js";
import { checkCall } from "../call.js";
import { FlatrunError, invalidInput, overLimit, readArgument } from "../errors.js";
import { load } from "../index.js";
import { type Named, onlyOne, outputNamer } from "../names.js";
import { checkLoadOptions } from "../options.js";
import { recordOf } from "../record.js";
import { namedLike, nameOf } from "../source.js";
import type { Feed } from "../tensors/input.js";
import { decodeIfText, packStrings } from "../tensors/packing.js";
import { readFiles, reportingWhenReady, sourcesOf } from "../transfer.js";
import type {
  LoadOptions,
  Model,
  Runner,
  RunOptions,
  Source,
  Tensor,
  TensorInfo,
} from "../types.js";
import type { PoolTensor, WorkerOptions } from "../worker/protocol.js";
import { splitStrings } from "./packed-strings.js";
import { pinFiles } from "./pinned-files.js";
import { Scheduler } from "./scheduler.js";
import type { Pool, PoolOptions, PoolRunner } from "./types.js";

const MAX_SIZE = 256;
const DEFAULT_MAX_QUEUE = 1024;

export function sizesOf(options: PoolOptions): { size: number; maxQueue: number } {
  const { size = Math.min(availableParallelism(), MAX_SIZE), maxQueue = DEFAULT_MAX_QUEUE } =
    options;
  if (!Number.isInteger(size) || size < 1) {
    throw invalidInput(`size must be a whole number from 1, not ${String(size)}`);
  }
  if (size > MAX_SIZE) throw overLimit(`${size} workers; the most is ${MAX_SIZE}`);
  if (!(Number.isInteger(maxQueue) && maxQueue >= 0) && maxQueue !== Infinity) {
    throw invalidInput(`maxQueue must be a whole number from 0, not ${String(maxQueue)}`);
  }
  return { size, maxQueue };
}

/** Reads the files once, so that a worker that starts later gets the same model. */
export async function readModel(
  source: Source,
  options: LoadOptions,
): Promise<{ file: Source; fileBytes: number; settings: WorkerOptions }> {
  const { backend, resize, carry, entry, maxMemoryBytes, customOps, onProgress } = options;
  if (backend === "webgpu") {
    throw new FlatrunError("backend", 'A pool runs on the CPU: use "cpu", "native" or "reference"');
  }
  const { file, fileBytes, weights } = await attemptLoad(source, options.signal, async (signal) => {
    const sources = sourcesOf(source, options);
    const transfer = { signal, onProgress, maxBytes: maxMemoryBytes };
    const pinned = backend === "native" && (await abortable(pinFiles(sources, transfer), signal));
    if (pinned) return pinned;
    const [[, bytes], ...weights] = await abortable(readFiles(sources, transfer), signal);
    return { file: namedLike(source, bytes), fileBytes: bytes.length, weights };
  });
  const settings: WorkerOptions = {
    resize,
    carry,
    entry,
    maxMemoryBytes,
    customOps,
    externalWeights: Object.fromEntries<Source>(weights),
    backend: backend === "auto" ? "cpu" : (backend ?? "cpu"),
    threads: 1,
    worker: true,
  };
  return { file, fileBytes, settings };
}

/** Starts the workers. Resolves to the model of one of them too, for its description. */
export async function startWorkers(
  file: Source,
  settings: WorkerOptions,
  options: PoolOptions,
): Promise<[Scheduler, Model]> {
  const { size, maxQueue } = sizesOf(options);
  let { signal } = options;
  const scheduler = new Scheduler(
    (poolPort) => load(file, { ...settings, signal, poolPort } as WorkerOptions),
    size,
    maxQueue,
  );
  try {
    const { model, isStreaming } = await scheduler.start();
    if (!isStreaming || options.independentRuns) return [scheduler, model];
    throw new FlatrunError(
      "unsupported",
      `Could not load ${nameOf(file)}: it carries state from run to run, which a pool would lose. ` +
        "Use `load` for each stream, or set `independentRuns` to start every run from fresh state",
    );
  } catch (error) {
    scheduler.dispose();
    throw error;
  } finally {
    // The caller's signal is for these first loads only.
    signal = undefined;
  }
}

const toPoolTensor = ({ shape, data }: Feed): PoolTensor => ({
  shape,
  data: Array.isArray(data) ? readArgument("an input", () => packStrings(data)) : data,
});

function fromPoolTensor({ shape, data }: PoolTensor, { dtype }: TensorInfo): Tensor {
  if (dtype !== "string") return { dtype, shape, data } as Tensor;
  const strings = splitStrings(data as Uint8Array).map((bytes) => decodeIfText(bytes.slice()));
  return { dtype, shape, data: strings };
}

/** With no key, the first subgraph. */
type Entry = Named & { key?: string };

const entryOf = ({ subgraph, inputs, outputs }: Runner, key?: string): Entry => ({
  subgraph,
  inputs,
  outputs,
  key,
});

function poolRunner(
  scheduler: Scheduler,
  { resize }: LoadOptions,
  called: Entry,
  only?: Entry,
): PoolRunner {
  const recipient = {
    settings: { anyShape: resize === "any" },
    assertUsable: () => scheduler.assertUsable(),
  };
  // The caller gets copies, so that nothing it does to them weakens the checks.
  const infos = structuredClone({ inputs: called.inputs, outputs: called.outputs });
  async function run(given: unknown, options?: RunOptions) {
    const call = checkCall(recipient, called, only, given, options);
    const { entry, feeds, timeoutMs } = call;
    const named = call.byName && outputNamer(entry, only);
    const poolRun = { signature: entry.key, feeds: feeds.map(toPoolTensor), timeoutMs };
    const results = await scheduler.run(poolRun, call.signal);
    const tensors = results.map((result, i) => fromPoolTensor(result, entry.outputs[i]));
    return named ? named(tensors) : tensors;
  }
  return { ...infos, run: run as PoolRunner["run"] };
}

/** Loads a model in several worker threads. */
export async function createPool(source: Source, given?: PoolOptions): Promise<Pool> {
  return reportingWhenReady(checkLoadOptions(given), (options) =>
    openPool(source, options, given ?? {}),
  );
}

async function openPool(source: Source, options: LoadOptions, given: PoolOptions): Promise<Pool> {
  const { size, maxQueue } = sizesOf(given);
  const { independentRuns = false } = given;
  if (typeof independentRuns !== "boolean") throw invalidInput("independentRuns must be a boolean");
  const { file, settings } = await readModel(source, options);
  const pooling = { size, maxQueue, independentRuns, signal: options.signal };
  const [scheduler, model] = await startWorkers(file, settings, pooling);
  const dispose = (): void => scheduler.dispose();

  const signatures = Object.entries(model.signatures).map(([key, runner]) => entryOf(runner, key));
  return {
    ...poolRunner(scheduler, options, entryOf(model), onlyOne(signatures)),
    signatures: recordOf(signatures.map((it) => [it.key!, poolRunner(scheduler, options, it)])),
    metadata: model.metadata,
    size,
    get pending() {
      return scheduler.pending;
    },
    dispose,
    [Symbol.dispose]: dispose,
  };
}
