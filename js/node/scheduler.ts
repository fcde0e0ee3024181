import { abortError } from "../abort.js";
import { FlatrunError } from "../errors.js";
import { snapshot } from "../tensors/input.js";
import type { PoolRun, PoolTensor } from "../worker/protocol.js";
import { type Job, type Loader, PoolWorker } from "./pool-worker.js";
import { SharedSignals } from "./shared-signals.js";

/** Shares runs out to a pool's workers, first come first served, and replaces those that fail. */
export class Scheduler {
  readonly size: number;
  readonly #load: Loader;
  readonly #maxQueue: number;
  readonly #workers = new Set<PoolWorker>();
  #starting = 0;
  /** The jobs that have not ended. */
  readonly #pending = new Set<Job>();
  /** Those of them that no worker holds. */
  #queue: Job[] = [];
  readonly #signals = new SharedSignals<Job>((job, signal) =>
    this.#abandon(job, abortError(signal)),
  );
  #isDisposed = false;

  constructor(load: Loader, size: number, maxQueue: number) {
    this.#load = load;
    this.size = size;
    this.#maxQueue = maxQueue;
  }

  get pending(): number {
    return this.#pending.size;
  }

  /** Starts every worker. Resolves to one of them, for its description of the model. */
  async start(): Promise<PoolWorker> {
    const workers = await Promise.all(Array.from({ length: this.size }, () => this.#addWorker()));
    return workers[0];
  }

  assertUsable(): void {
    if (this.#isDisposed) throw new FlatrunError("disposed", "The pool was used after dispose()");
  }

  assertRoom(): void {
    if (this.pending < this.size + this.#maxQueue) return;
    const message = `Every worker is busy, and the queue of ${this.#maxQueue} is full`;
    throw new FlatrunError("busy", message);
  }

  /** The inputs are copied before it returns, unless they are lent until the run ends. */
  run(run: PoolRun, signal: AbortSignal | undefined, isLent = false): Promise<PoolTensor[]> {
    if (signal?.aborted) throw abortError(signal);
    this.assertRoom();
    return new Promise((resolve, reject) => {
      const ending =
        <T>(settle: (outcome: T) => void) =>
        (outcome: T) => {
          this.#pending.delete(job);
          if (signal) this.#signals.delete(signal, job);
          settle(outcome);
        };
      const job: Job = { run, isLent, resolve: ending(resolve), reject: ending(reject) };
      if (signal) this.#signals.add(signal, job);
      this.#pending.add(job);
      this.#queue.push(job);
      this.#dispatch();
      // A worker that took it has made a copy already.
      if (this.#queue.at(-1) === job && !this.#copyInputs(job)) this.#queue.pop();
    });
  }

  /** Replaces the workers that have grown, as soon as their runs allow. */
  shrink(): void {
    for (const worker of [...this.#workers]) worker.shrink();
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#rejectAll(new FlatrunError("disposed", "The pool was disposed before this run ended"));
    for (const worker of this.#workers) worker.dispose();
    this.#workers.clear();
  }

  #dispatch(): void {
    const workers = [...this.#workers];
    for (const worker of workers) if (worker.isIdle) this.#supply(worker);
    // The run that began first is likely to end first.
    const busy = workers.filter(({ wantsNext }) => wantsNext);
    busy.sort((a, b) => a.currentSerial - b.currentSerial).forEach((it) => this.#supply(it));
    while (this.pending > 0 && this.#workers.size + this.#starting < this.size) {
      this.#replaceWorker();
    }
  }

  #supply(worker: PoolWorker): void {
    // A job is stuck behind a slow one if a later job has ended. Any hastier rule feeds on itself.
    const job =
      this.#takeBackBefore(worker.answeredSerial) ??
      this.#queue.shift() ??
      (worker.isIdle ? this.#takeBackBefore(Infinity) : undefined);
    try {
      if (job) worker.offer(job);
    } catch (error) {
      job!.reject(error);
      this.#supply(worker);
    }
  }

  /** Takes back the oldest job that waits in a worker, if it was offered before `serial`. */
  #takeBackBefore(serial: number): Job | undefined {
    let holder: PoolWorker | undefined;
    for (const worker of this.#workers) {
      if (worker.nextSerial < (holder?.nextSerial ?? serial)) holder = worker;
    }
    return holder?.takeBackNext();
  }

  #abandon(job: Job, error: FlatrunError): void {
    job.reject(error);
    this.#queue = this.#queue.filter((other) => other !== job);
    this.#putBack([...this.#workers].flatMap((worker) => worker.abandon(job) ?? []));
  }

  #putBack(jobs: Job[]): void {
    this.#queue.unshift(...jobs.filter((job) => this.#pending.has(job) && this.#copyInputs(job)));
    this.#dispatch();
  }

  /** Fails the job if there is no memory for that. */
  #copyInputs(job: Job): boolean {
    try {
      if (!job.isLent) job.run.feeds = job.run.feeds.map(snapshot) as PoolTensor[];
      return true;
    } catch (error) {
      job.reject(error);
      return false;
    }
  }

  async #addWorker(): Promise<PoolWorker> {
    this.#starting++;
    try {
      const worker = await PoolWorker.start(this.#load, {
        onAnswer: () => this.#dispatch(),
        onFailure: (failed, orphans) => {
          this.#workers.delete(failed);
          this.#putBack(orphans);
        },
        onRetirement: (retired) => {
          this.#workers.delete(retired);
          this.#replaceWorker();
        },
      });
      if (this.#isDisposed) worker.dispose();
      else this.#workers.add(worker);
      return worker;
    } finally {
      this.#starting--;
    }
  }

  /** If that fails, the next run or answer tries again. */
  #replaceWorker(): void {
    this.#addWorker().then(
      () => this.#dispatch(),
      (error: unknown) => this.#workers.size + this.#starting === 0 && this.#rejectAll(error),
    );
  }

  #rejectAll(error: unknown): void {
    this.#queue = [];
    for (const job of this.#pending) job.reject(error);
  }
}
