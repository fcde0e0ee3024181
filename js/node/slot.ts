import { ignore } from "../abort.js";
import { FlatrunError, messageOf } from "../errors.js";
import type { Model, RunOptions } from "../types.js";

/** A run stops itself between layers. One that takes this much longer ends with its thread. */
const GRACE_MS = 250;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const cutShortError = (): FlatrunError =>
  new FlatrunError("disposed", "The pool was disposed before this run ended");

/** Loads the model in a new worker. */
export type Loader = (onDeath: () => void) => Promise<Model>;

/** One of a pool's workers. It takes one run at a time, and loads the model again if it must. */
export class Slot {
  readonly #load: Loader;
  #model: Model | undefined;
  #worker = { hasDied: false };
  #isDisposed = false;

  constructor(load: Loader) {
    this.#load = load;
  }

  /** The model, in a worker that is alive. */
  async ready(): Promise<Model> {
    if (this.#worker.hasDied) this.#discard();
    if (!this.#model && !this.#isDisposed) {
      const worker = { hasDied: false };
      this.#worker = worker;
      this.#model = await this.#load(() => (worker.hasDied = true));
    }
    if (!this.#isDisposed) return this.#model!;
    this.#discard();
    throw cutShortError();
  }

  /** Settles once the worker is free again, which may be after the signal has fired. */
  async run<T>(
    start: (model: Model) => Promise<T>,
    { timeoutMs = Infinity }: RunOptions,
  ): Promise<T> {
    const model = await this.ready();
    try {
      return await this.#within(timeoutMs + GRACE_MS, start(model));
    } catch (thrown) {
      const error = thrown as FlatrunError;
      if (error.code === "aborted") await this.#within(GRACE_MS, model.reset()).catch(ignore);
      if (error.code === "disposed" && !this.#isDisposed) {
        throw new FlatrunError(
          "timeout",
          `The run took over ${timeoutMs} ms, so its worker was stopped`,
        );
      }
      if (error.code !== "internal") throw error;
      this.#discard();
      const message = `A worker failed, and is replaced: ${messageOf(error.cause ?? error)}`;
      throw new FlatrunError("internal", message, { cause: error });
    }
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#discard();
  }

  /** Ends the thread, which rejects `work`, unless that settles in time. */
  #within<T>(ms: number, work: Promise<T>): Promise<T> {
    if (!(ms <= LONGEST_TIMER_MS)) return work;
    let verdict: NodeJS.Immediate | undefined;
    // If this thread was blocked, an answer may be waiting: one more turn lets it in.
    const timer = setTimeout(() => (verdict = setImmediate(() => this.#discard())), ms);
    return work.finally(() => {
      clearTimeout(timer);
      clearImmediate(verdict);
    });
  }

  #discard(): void {
    this.#model?.dispose();
    this.#model = undefined;
  }
}
