import { platform } from "#platform";
import { ignore } from "../abort.js";
import { FlatrunError } from "../errors.js";
import { Queue } from "../queue.js";
import { Link } from "./link.js";
import { type Answer, buffersOf, type Opening, type Request } from "./protocol.js";

// A run clears its flag as it starts, so one that is set too early has to be set again.
export const CANCEL_REPEAT_MS = 5;

export function valueOf({ value, error }: Answer): unknown {
  if (!error) return value;
  const { code, message, cause } = error;
  throw new FlatrunError(code, message, cause === undefined ? undefined : { cause });
}

/** The worker of a model and its forks, which take turns in it. It ends with the last of them. */
export class WorkerHost {
  readonly #queue = new Queue();
  /** The engines that are in use. */
  readonly #ids = new Set<number>();
  #nextId = 0;
  /** Undefined from a run's being stopped by force until the next call. */
  #link: Link | undefined;
  /** Kept where memory cannot be shared, to start the worker again. */
  #opening: Opening | undefined;

  constructor(link: Link) {
    this.#link = link;
  }

  newId(): number {
    this.#ids.add(this.#nextId);
    return this.#nextId++;
  }

  open(id: number, opening: Opening): Promise<Answer> {
    const request: Request = { method: "open", id, opening, forks: [] };
    if (!platform.canShareMemory()) this.#opening = opening;
    const moved = this.#opening ? [] : buffersOf(opening.files.map(([, data]) => ({ data })));
    const { poolPort } = opening.options;
    return this.#link!.ask(request, poolPort ? [...moved, poolPort] : moved);
  }

  /** The request's feeds are moved to the worker. `signal` stops it, and a run once started too. */
  call(request: Request, signal: AbortSignal, cancelFlag?: Int32Array): Promise<Answer> {
    return this.#queue.add(async () => {
      const link = this.#link ?? (await this.#restart());
      signal.throwIfAborted();
      // Other calls are short, and not worth the loss of the forks' state.
      if (!("feeds" in request)) return link.ask(request);
      let repeat: ReturnType<typeof setInterval> | undefined;
      const stop = (): void => {
        if (cancelFlag) {
          repeat = setInterval(() => Atomics.store(cancelFlag, 0, 1), CANCEL_REPEAT_MS);
        } else if (this.#opening) {
          this.#link = undefined;
          link.end();
        }
      };
      signal.addEventListener("abort", stop);
      try {
        return await link.ask(request, buffersOf(request.feeds));
      } finally {
        signal.removeEventListener("abort", stop);
        clearInterval(repeat);
      }
    }, signal);
  }

  release(id: number): void {
    this.#ids.delete(id);
    if (this.#ids.size === 0) return this.#end();
    // A worker that is gone has freed it too.
    this.#queue.add(() => this.#link?.ask({ method: "free", id })).catch(ignore);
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
