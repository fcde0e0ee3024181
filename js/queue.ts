import { abortError } from "./abort.js";
import { FlatrunError } from "./errors.js";

interface Waiting {
  start(): void;
  reject(error: FlatrunError): void;
}

/** Gives the calls on one model their turns, in order. A job that gives a promise lasts as long. */
export class Queue {
  readonly #waiting = new Set<Waiting>();
  // One iterator throughout: a new one would step over all that was deleted, for each call.
  readonly #turns = this.#waiting.values();
  #first: Waiting | undefined;
  #isRunning = false;
  #onIdle: (() => void) | undefined;

  get isBusy(): boolean {
    return this.#isRunning || this.#waiting.size > 0;
  }

  /** Runs a job that cannot wait. */
  now<T>(job: () => T, signal?: AbortSignal): T {
    if (signal?.aborted) throw abortError(signal);
    if (this.isBusy) throw new FlatrunError("busy", "The model is running: use run(), which waits");
    return this.#execute(job);
  }

  /** Runs a job at once, or else after those before it. */
  async add<T>(job: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    if (!this.isBusy || signal?.aborted) return this.now(job, signal);
    const abort = (): void => waiting.reject(abortError(signal!));
    let waiting!: Waiting;
    try {
      await new Promise<void>((start, reject) => {
        this.#waiting.add((waiting = { start, reject }));
        signal?.addEventListener("abort", abort);
      });
      return this.#execute(job);
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#waiting.delete(waiting);
      this.#startNext();
    }
  }

  /** Rejects what waits, and calls `onIdle` as soon as nothing runs. */
  close(onIdle: () => void): void {
    for (const waiting of this.#waiting) {
      waiting.reject(new FlatrunError("disposed", "The model was disposed while this call waited"));
    }
    this.#waiting.clear();
    if (this.#isRunning) this.#onIdle = onIdle;
    else onIdle();
  }

  #execute<T>(job: () => T): T {
    this.#isRunning = true;
    let result: T | undefined;
    try {
      return (result = job());
    } finally {
      if (result instanceof Promise) result.then(this.#finish, this.#finish);
      else this.#finish();
    }
  }

  readonly #finish = (): void => {
    this.#isRunning = false;
    this.#onIdle?.();
    this.#startNext();
  };

  #startNext(): void {
    if (this.#isRunning || this.#waiting.size === 0) return;
    if (!this.#first || !this.#waiting.has(this.#first)) this.#first = this.#turns.next().value;
    this.#first!.start();
  }
}
