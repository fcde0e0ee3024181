import PQueue from "p-queue";
import { abortError } from "../abort.js";
import { FlatrunError } from "../errors.js";
import type { Model, RunOptions } from "../types.js";
import { cutShortError, type Slot } from "./slot.js";

/** Gives each run the next free slot, first come first served, with a bound on those that wait. */
export class Scheduler {
  readonly #slots: readonly Slot[];
  readonly #free: Slot[];
  readonly #queue: PQueue;
  readonly #maxQueue: number;
  /** For each run that has not ended, the function that fails it. */
  readonly #pending = new Set<(error: FlatrunError) => void>();
  #isDisposed = false;

  constructor(slots: readonly Slot[], maxQueue: number) {
    this.#slots = slots;
    this.#free = [...slots];
    this.#queue = new PQueue({ concurrency: slots.length });
    this.#maxQueue = maxQueue;
  }

  get pending(): number {
    return this.#pending.size;
  }

  /** Throws unless a run may be added. */
  checkRoom(): void {
    if (this.#isDisposed) throw new FlatrunError("disposed", "The pool was used after dispose()");
    if (this.pending < this.#slots.length + this.#maxQueue) return;
    const message = `Every worker is busy, and the queue of ${this.#maxQueue} is full`;
    throw new FlatrunError("busy", message);
  }

  add<T>(start: (model: Model) => Promise<T>, options: RunOptions): Promise<T> {
    const { signal } = options;
    return new Promise((resolve, reject) => {
      // The queue is only told while the run waits, or it would count the slot as free too early.
      let waiting = signal && new AbortController();
      const end = (): void => {
        this.#pending.delete(fail);
        signal?.removeEventListener("abort", abort);
      };
      const fail = (error: FlatrunError): void => {
        end();
        waiting?.abort(error);
        reject(error);
      };
      const abort = (): void => fail(abortError(signal!));
      this.#pending.add(fail);
      signal?.addEventListener("abort", abort);
      const inSlot = (): Promise<T> => {
        waiting = undefined;
        const slot = this.#free.pop()!;
        return slot.run(start, options).finally(() => this.#free.push(slot));
      };
      this.#queue.add(inSlot, { signal: waiting?.signal }).finally(end).then(resolve, reject);
    });
  }

  dispose(): void {
    this.#isDisposed = true;
    for (const fail of this.#pending) fail(cutShortError());
    this.#queue.clear();
    for (const slot of this.#slots) slot.dispose();
  }
}
