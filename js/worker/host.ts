import { ignore } from "../abort.js";
import { noteRetiredHeap } from "../collector.js";
import { FlatrunError } from "../errors.js";
import { Queue } from "../queue.js";
import { Link } from "./link.js";
import type { PipedFile } from "./pipe.js";
import { type Answer, buffersOf, type Opening, type Request, type RunInputs } from "./protocol.js";

// A run clears its flag as it starts, so one that is set too early has to be set again.
export const CANCEL_REPEAT_MS = 5;

/** How long a run that was stopped may go on, if ending its worker would cost other forks their state. */
const GRACE_MS = 1000;

export function valueOf({ value, error }: Answer): unknown {
  if (!error) return value;
  const { code, message, cause } = error;
  throw new FlatrunError(code, message, cause === undefined ? undefined : { cause });
}

/** The worker of a model and its forks, which take turns in it. It ends with the last of them. */
export class WorkerHost {
  /** Whether the model keeps anything between runs. */
  hasState = false;
  readonly #queue = new Queue();
  /** The engines that are in use. */
  readonly #ids = new Set<number>();
  /**
   * The engines that have run since they were made or reset. If the latest run succeeded, this is its
   * signal: where that has fired, the caller was given an error instead of the outputs.
   */
  readonly #lastRuns = new Map<number, AbortSignal | undefined>();
  /** Those whose state ended with a worker. */
  readonly #lost = new Set<number>();
  #nextId = 0;
  /** Undefined from a run's being stopped by force until the next call. */
  #link: Link | undefined;
  /** Kept where memory cannot be shared, to start the worker again. Its files are Blobs. */
  #opening: Opening | undefined;

  constructor(link: Link) {
    this.#link = link;
  }

  newId(): number {
    this.#ids.add(this.#nextId);
    return this.#nextId++;
  }

  /** `copies` gives the files again, once the worker has read them, if a restart may need them. */
  async open(id: number, opening: Opening, copies?: () => Opening["files"]): Promise<Answer> {
    const ports = opening.files.map(([, file]) => (file as PipedFile).port);
    const { poolPort } = opening.options;
    const request: Request = { method: "open", id, opening, forks: [] };
    const answer = await this.#link!.ask(request, poolPort ? [...ports, poolPort] : ports);
    this.#opening = copies && { ...opening, files: copies() };
    return answer;
  }

  /** The request's feeds are moved to the worker. `signal` stops it, and a run once started too. */
  call(request: Request, signal: AbortSignal, cancelFlag?: Int32Array): Promise<Answer> {
    const { id } = request;
    return this.#queue.add(async () => {
      if ("feeds" in request && this.#lost.has(id)) {
        const cause = "its worker was ended to stop a run of it or of a fork";
        throw new FlatrunError("state_lost", `The model lost its state when ${cause}; reset it`);
      }
      const link = this.#link ?? (await this.#restart());
      signal.throwIfAborted();
      if ("feeds" in request) return this.#run(link, request, signal, cancelFlag);
      // Other calls are short, and not worth stopping.
      const answer = await link.ask(request);
      if (request.method === "reset" && !answer.error) this.#forgetRuns(id);
      return answer;
    }, signal);
  }

  /** `viewedBytes`: the size of the worker's heap, if a view of it on this thread keeps it alive. */
  release(id: number, viewedBytes: number): void {
    this.#ids.delete(id);
    this.#forgetRuns(id);
    if (this.#ids.size === 0) {
      noteRetiredHeap(viewedBytes);
      return this.#end();
    }
    // A worker that is gone has freed it too.
    this.#queue.add(() => this.#link?.ask({ method: "free", id })).catch(ignore);
  }

  async #run(
    link: Link,
    request: Extract<Request, RunInputs>,
    signal: AbortSignal,
    cancelFlag: Int32Array | undefined,
  ): Promise<Answer> {
    const { id } = request;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = (): void => {
      if (cancelFlag) {
        timer = setInterval(() => Atomics.store(cancelFlag, 0, 1), CANCEL_REPEAT_MS);
      } else if (this.hasState && [...this.#lastRuns.keys()].some((other) => other !== id)) {
        timer = setTimeout(() => this.#stopByForce(), GRACE_MS);
      } else {
        this.#stopByForce();
      }
    };
    signal.addEventListener("abort", stop);
    try {
      const abandonsLastRun = this.#lastRuns.get(id)?.aborted;
      const answer = await link.ask({ ...request, abandonsLastRun }, buffersOf(request.feeds));
      if (this.#ids.has(id)) this.#lastRuns.set(id, answer.error ? undefined : signal);
      return answer;
    } finally {
      signal.removeEventListener("abort", stop);
      clearTimeout(timer);
    }
  }

  /** Without shared memory, a run can only be stopped by ending its worker. */
  #stopByForce(): void {
    if (this.hasState) for (const id of this.#lastRuns.keys()) this.#lost.add(id);
    this.#lastRuns.clear();
    this.#link?.end();
    this.#link = undefined;
  }

  #forgetRuns(id: number): void {
    this.#lastRuns.delete(id);
    this.#lost.delete(id);
  }

  #end(): void {
    this.#link?.end();
    this.#opening = undefined;
  }

  async #restart(): Promise<Link> {
    const link = await Link.start();
    try {
      const [id, ...forks] = this.#ids;
      const opening = this.#opening;
      if (opening) valueOf(await link.ask({ method: "open", id, opening, forks }));
      if (this.#ids.size === 0) link.end();
      return (this.#link = link);
    } catch (error) {
      link.end();
      throw error;
    }
  }
}
