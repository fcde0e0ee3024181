// A model that is served, and the memory that its runs may take.
import { FlatrunError } from "../../errors.js";
import { bytesOf } from "../../node/growth.js";
import { readModel, startWorkers } from "../../node/pool.js";
import type { Scheduler } from "../../node/scheduler.js";
import type { PoolOptions } from "../../node/types.js";
import { checkLoadOptions } from "../../options.js";
import type { Model, Source } from "../../types.js";
import type { PoolRun, PoolTensor, WorkerOptions } from "../../worker/protocol.js";
import { metadataOf } from "./codec/datatypes.js";
import type { EntryTensors, ModelTensors } from "./codec/request.js";
import { collectGarbage, free } from "./memory.js";

/** What a run may take in the pool, beyond the model's own needs. */
const ORDINARY_RUN_BYTES = 64 << 20;
/** A pool holds each input three times, so larger ones are not tried there. */
const ORDINARY_INPUT_BYTES = 8 << 20;
/** What a run may take in a worker of its own. The copy of its outputs comes on top. */
const LARGE_RUN_BYTES = 384 << 20;
const LARGE_OUTPUT_BYTES = 192 << 20;
/** More than the loader allows a node with its tensors, which it holds to the memory cap too. */
const NODE_BYTES = 16 << 10;

interface LargeRuns {
  file: Source;
  settings: WorkerOptions;
  inputBytes: number;
}

const tensorsOf = ({ inputs, outputs }: EntryTensors): EntryTensors => ({ inputs, outputs });

/** What loading took and the runs will, and room to pack the weights again for other shapes. */
function ownNeeds({ memory, placement }: Model, fileBytes: number): number {
  const { heap, planned, file, packed } = memory;
  return heap + planned + Math.max(fileBytes, file, packed) + placement.length * NODE_BYTES;
}

export class ServedModel {
  readonly tensors: ModelTensors;
  readonly scheduler: Scheduler;
  /** Undefined if the operator has set the workers' memory. */
  readonly #largeRuns: LargeRuns | undefined;

  static async open(path: string, options: PoolOptions): Promise<ServedModel> {
    const { file, fileBytes, settings } = await readModel(path, checkLoadOptions(options));
    let largeRuns: LargeRuns | undefined;
    if (options.maxMemoryBytes === undefined) {
      // A cap cannot be changed after a load, so a first one finds what the model needs.
      const [trial, model] = await startWorkers(file, settings, { ...options, size: 1 });
      const needs = ownNeeds(model, fileBytes);
      const inputBytes = model.memory.planned + ORDINARY_INPUT_BYTES;
      trial.dispose();
      collectGarbage();
      largeRuns = {
        file,
        settings: { ...settings, maxMemoryBytes: needs + LARGE_RUN_BYTES },
        inputBytes,
      };
      settings.maxMemoryBytes = needs + ORDINARY_RUN_BYTES;
    }
    const [scheduler, model] = await startWorkers(file, settings, options);
    // A tensor that the protocol cannot carry is refused now, and not at each request.
    metadataOf([...model.inputs, ...model.outputs]);
    const signatures = Object.entries(model.signatures).map(
      ([key, entry]) => [key, tensorsOf(entry)] as const,
    );
    const tensors = {
      ...tensorsOf(model),
      signatures: Object.fromEntries(signatures),
      anyShape: options.resize === "any",
    };
    return new ServedModel(tensors, scheduler, largeRuns);
  }

  private constructor(tensors: ModelTensors, scheduler: Scheduler, largeRuns?: LargeRuns) {
    this.tensors = tensors;
    this.scheduler = scheduler;
    this.#largeRuns = largeRuns;
  }

  /** Resolves to undefined if the run is too large for the pool, and is for `runAlone`. */
  async runInPool(run: PoolRun, signal: AbortSignal): Promise<PoolTensor[] | undefined> {
    if (bytesOf(run.feeds) > (this.#largeRuns?.inputBytes ?? Infinity)) return undefined;
    try {
      return await this.scheduler.run(run, signal, true);
    } catch (error) {
      if (this.#largeRuns && (error as FlatrunError).code === "limit") return undefined;
      throw error;
    }
  }

  /** In a worker that is started for this run, so that its heap is given back. It frees the inputs. */
  async runAlone(run: PoolRun, signal: AbortSignal): Promise<PoolTensor[]> {
    const { file, settings } = this.#largeRuns!;
    const [scheduler] = await startWorkers(file, settings, {
      size: 1,
      independentRuns: true,
      signal,
    });
    try {
      const running = scheduler.run({ ...run, maxOutputBytes: LARGE_OUTPUT_BYTES }, signal, true);
      // The worker was idle, so it has its copy already.
      for (const { data } of run.feeds) free(data);
      return await running;
    } catch (thrown) {
      const { code, message } = thrown as FlatrunError;
      if (!message.includes("memory cap")) throw thrown;
      throw new FlatrunError(code, `${message}. Start flatrun with a larger --max-memory-bytes`);
    } finally {
      scheduler.dispose();
      // The heap must be gone before the next such run, which V8 alone would not see to.
      setImmediate(collectGarbage);
    }
  }
}
