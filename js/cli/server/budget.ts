import { FlatrunError } from "../../errors.js";

/** For all the waits of one claim. */
const MAX_WAIT_MS = 15_000;

/** One request's share of a budget. It starts with nothing. */
export interface Claim {
  /** Takes the size if that needs no wait. */
  tryResize(size: number): boolean;
  /** Waits for room. Rejects with `busy` if too many wait already, or if it takes too long. */
  resize(size: number): Promise<void>;
  /** It ends a wait too. */
  release(): void;
}

interface Share {
  size: number;
  waitedMs: number;
  /** Set while it waits. */
  endWait?: (error: Error) => void;
}

export interface BudgetOptions {
  size: number;
  /** A claim must leave as much free as it takes, up to this, so that smaller ones still find room. */
  headroom: number;
  maxWaiting: number;
  /** What has run out, for the error's message. */
  what: string;
}

/**
 * Shares out a fixed amount. One claim at a time may overdraw it, by any size. So the largest get
 * their turn, and claims that grow cannot all be waiting for each other.
 */
export class Budget {
  readonly #options: BudgetOptions;
  /** Each tries again to take what it waits for. The oldest is first. */
  readonly #waiting = new Set<() => void>();
  /** The overdraft is not taken from this. */
  #free: number;
  #overdraft: Share | undefined;

  constructor(options: BudgetOptions) {
    this.#options = options;
    this.#free = options.size;
  }

  get used(): number {
    return this.#options.size - this.#free + (this.#overdraft?.size ?? 0);
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  /** `signal` ends a wait. */
  claim(signal: AbortSignal): Claim {
    const share: Share = { size: 0, waitedMs: 0 };
    const tryResize = (size: number): boolean => {
      const shrinks = size < share.size;
      const isTaken = this.#take(share, size);
      if (shrinks) for (const retry of this.#waiting) retry();
      return isTaken;
    };
    return {
      tryResize,
      resize: async (size) => (tryResize(size) ? undefined : this.#wait(share, size, signal)),
      release: () => {
        share.endWait?.(new Error("The request has ended"));
        tryResize(0);
      },
    };
  }

  #take(share: Share, size: number): boolean {
    const { size: total, headroom } = this.#options;
    const isOverdraft = share === this.#overdraft;
    const left = this.#free + (isOverdraft ? 0 : share.size) - size;
    // Claims that grow as they go may take half, or many small ones would leave nothing.
    const spare = share.size > 0 && size > share.size ? total / 2 : Math.min(size, headroom);
    if (left >= spare || (size <= share.size && !isOverdraft)) {
      this.#free = left;
      if (isOverdraft) this.#overdraft = undefined;
    } else if (!isOverdraft) {
      if (this.#overdraft) return false;
      this.#overdraft = share;
      this.#free += share.size;
    }
    share.size = size;
    return true;
  }

  #wait(share: Share, size: number, signal: AbortSignal): Promise<void> {
    const { maxWaiting, what } = this.#options;
    const busy = (why: string): Error => new FlatrunError("busy", `There is no ${what}, ${why}`);
    signal.throwIfAborted();
    if (this.waiting >= maxWaiting) throw busy(`and the queue of ${maxWaiting} is full`);
    const start = performance.now();
    return new Promise((resolve, reject) => {
      const end = (error?: Error): void => {
        share.waitedMs += performance.now() - start;
        share.endWait = undefined;
        this.#waiting.delete(retry);
        clearTimeout(timer);
        signal.removeEventListener("abort", abort);
        if (error) reject(error);
        else resolve();
      };
      const retry = (): void => void (this.#take(share, size) && end());
      const abort = (): void => end(signal.reason as Error);
      const giveUp = (): void => end(busy(`after a wait of ${MAX_WAIT_MS} ms`));
      const timer = setTimeout(giveUp, Math.max(MAX_WAIT_MS - share.waitedMs, 1));
      signal.addEventListener("abort", abort);
      share.endWait = end;
      this.#waiting.add(retry);
    });
  }
}
