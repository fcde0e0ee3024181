/** Listens once to a signal that many jobs share, since Node warns of a leak past ten listeners. */
export class SharedSignals<Job> {
  readonly #abort: (job: Job, signal: AbortSignal) => void;
  readonly #watched = new Map<AbortSignal, { jobs: Set<Job>; listener: () => void }>();

  constructor(abort: (job: Job, signal: AbortSignal) => void) {
    this.#abort = abort;
  }

  add(signal: AbortSignal, job: Job): void {
    if (this.#watched.get(signal)?.jobs.add(job)) return;
    const jobs = new Set([job]);
    // The latest first, or each would start in the place of the one before it.
    const listener = (): void => [...jobs].reverse().forEach((it) => this.#abort(it, signal));
    this.#watched.set(signal, { jobs, listener });
    signal.addEventListener("abort", listener);
  }

  delete(signal: AbortSignal, job: Job): void {
    const watch = this.#watched.get(signal);
    if (!watch?.jobs.delete(job) || watch.jobs.size > 0) return;
    this.#watched.delete(signal);
    signal.removeEventListener("abort", watch.listener);
  }
}
