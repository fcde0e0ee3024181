import { platform } from "#platform";
import type { ThreadWorker } from "../platform/platform.js";
import { locate } from "./assets.js";
import type { ThreadMessage } from "./thread.js";

/** The workers behind one runtime's threads. */
export class Workers {
  readonly #greeting: ThreadMessage;
  readonly #starts: Promise<ThreadWorker | undefined>[] = [];
  readonly #ready: ThreadWorker[] = [];
  #assigned = 0;

  constructor(module: WebAssembly.Module, memory: WebAssembly.Memory) {
    this.#greeting = { module, memory };
  }

  /** Resolves to how many of `count` workers are up. One that was refused is not tried again. */
  async start(count: number): Promise<number> {
    while (this.#starts.length < count) this.#starts.push(this.#startOne().catch(() => undefined));
    await Promise.all(this.#starts.slice(0, count));
    return Math.min(count, this.#ready.length);
  }

  /** Runs a thread on a worker that is up and has none. */
  assign(thread: ThreadMessage): void {
    this.#ready[this.#assigned++].postMessage(thread);
  }

  terminate(): void {
    for (const start of this.#starts) void start.then((worker) => worker?.terminate());
  }

  async #startOne(): Promise<ThreadWorker> {
    const script = locate("flatrun-thread.js") as string | URL | BufferSource;
    const worker = await platform.startWorker(script, this.#greeting);
    this.#ready.push(worker);
    return worker;
  }
}
