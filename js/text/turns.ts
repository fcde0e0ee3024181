// Shares one model between talks, and its thread with the rest of the program.
import { abortError } from "../abort.js";
import type { Queue } from "../queue.js";

/** A talk that asks for no token for this long lets others go first. It may have been dropped. */
const IDLE_MS = 1000;
/** How long steps may follow each other before timers, events and painting get their turn. */
const BUSY_MS = 16;

/** Unlike a timer, a message is not slowed down in a hidden page. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/** One talk's hold on the model. */
export class Turn {
  readonly #queue: Queue;
  readonly #signal: AbortSignal | undefined;
  #release: (() => void) | undefined;
  #idle: ReturnType<typeof setTimeout> | undefined;
  #busySince = performance.now();

  constructor(queue: Queue, signal: AbortSignal | undefined) {
    this.#queue = queue;
    this.#signal = signal;
  }

  /** Resolves once the talk has the model. */
  async take(): Promise<void> {
    clearTimeout(this.#idle);
    if (this.#release) return;
    await new Promise<void>((resolve, reject) => {
      const hold = () => new Promise<void>((release) => ((this.#release = release), resolve()));
      this.#queue.add(hold, this.#signal).catch(reject);
    });
  }

  /** For the time that the talk waits for its reader. */
  pause(): void {
    this.#idle = setTimeout(() => this.end(), IDLE_MS);
  }

  end(): void {
    clearTimeout(this.#idle);
    this.#release?.();
    this.#release = undefined;
  }

  /** Throws if the talk was aborted. */
  readonly beforeStep = async (): Promise<void> => {
    if (performance.now() - this.#busySince > BUSY_MS) {
      await nextTask();
      this.#busySince = performance.now();
    }
    this.checkSignal();
  };

  checkSignal(): void {
    if (this.#signal?.aborted) throw abortError(this.#signal);
  }
}
