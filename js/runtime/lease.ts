// One runtime serves all of a realm's models, and goes with the last of them. The first model that
// needs a rare operator starts a second one, which the later models share.
import { noteRetiredHeap } from "../collector.js";
import { compiledBinary, completeBinary } from "./assets.js";
import { Runtime } from "./runtime.js";

// A small runtime stays a moment longer, so that swapping models does not restart its workers.
const LINGER_MS = 500;
const LINGER_HEAP_BYTES = 32 << 20;

/** Keeps a runtime alive until it is released, once. */
export interface Lease {
  readonly runtime: Runtime;
  another(): Lease;
  release(): void;
}

class SharedRuntime {
  readonly binary = compiledBinary();
  readonly started = this.binary.then((module) => Runtime.start(module));
  runtime: Runtime | undefined;
  #users = 0;
  #linger: ReturnType<typeof setTimeout> | undefined;

  async acquire(): Promise<Lease> {
    this.#hold();
    try {
      return this.#lease((this.runtime = await this.started));
    } catch (error) {
      this.#retire();
      throw error;
    }
  }

  #hold(): void {
    this.#users++;
    clearTimeout(this.#linger);
  }

  #lease(runtime: Runtime): Lease {
    return {
      runtime,
      another: () => {
        this.#hold();
        return this.#lease(runtime);
      },
      release: () => {
        if (--this.#users > 0) return;
        if (runtime.heap.memory.buffer.byteLength > LINGER_HEAP_BYTES) return this.#retire();
        this.#linger = setTimeout(() => this.#retire(), LINGER_MS);
        (this.#linger as { unref?(): void }).unref?.();
      },
    };
  }

  #retire(): void {
    this.runtime?.stopThreads();
    noteRetiredHeap(this.runtime?.heap.memory.buffer.byteLength ?? 0);
    if (current === this) current = undefined;
  }
}

let current: SharedRuntime | undefined;

export function acquireRuntime(): Promise<Lease> {
  if (!current || current.runtime?.hasTrapped) current = new SharedRuntime();
  return current.acquire();
}

/** A runtime that has every operator. */
export async function acquireCompleteRuntime(): Promise<Lease> {
  const binary = completeBinary();
  await binary;
  if (current?.binary !== binary) current = undefined;
  return acquireRuntime();
}
