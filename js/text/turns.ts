// Shares one model between talks, and its thread with the rest of the program.
import { abortError } from "../abort.js";
import type { Queue } from "../queue.js";

/**
 * A talk that asks for no token lets others go first, since it may have been dropped. It would then
 * have to be read again, so it first waits as long as it has worked, within these bounds.
 */
const IDLE_MS = { least: 50, most: 1000 };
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
  #workedMs = 0;
  #takenAt = 0;

  constructor(queue: Queue, signal: AbortSignal | undefined) {
    this.#queue = queue;
    this.#signal = signal;
  }

  /** Resolves once the talk has the model. */
  async take(): Promise<void> {
    clearTimeout(this.#idle);
    if (!this.#release) {
      await new Promise<void>((resolve, reject) => {
        const hold = () => new Promise<void>((release) => ((this.#release = release), resolve()));
        this.#queue.add(hold, this.#signal).catch(reject);
      });
    }
    this.#takenAt = performance.now();
  }

  /** For the time that the talk waits for its reader. */
  pause(): void {
    this.#workedMs += performance.now() - this.#takenAt;
    const waitMs = Math.min(IDLE_MS.least + this.#workedMs, IDLE_MS.most);
    this.#idle = setTimeout(() => this.end(), waitMs);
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
