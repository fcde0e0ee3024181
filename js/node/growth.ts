import type { PoolTensor } from "../worker/protocol.js";

/** Less growth than this is not worth a new worker. */
const TOLERATED_BYTES = 32 << 20;
const STALE_AFTER_MS = 5000;

export const bytesOf = (tensors: readonly PoolTensor[]): number =>
  tensors.reduce((sum, { data }) => sum + data.byteLength, 0);

/**
 * A wasm heap never shrinks, so only a new worker gives back what a large run took. This tells when
 * a worker has grown, and its large runs have stopped coming.
 */
export class Growth {
  isStale = false;
  heldBytes = 0;
  readonly #mostBytes: number;
  readonly #onStale: () => void;
  #largestRunBytes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(startBytes: number, onStale: () => void) {
    // A large model is slow to load again, so it may grow by more.
    this.#mostBytes = startBytes + Math.max(TOLERATED_BYTES, startBytes / 2);
    this.#onStale = onStale;
  }

  /** `heldBytes` is what the worker holds after a run, whose inputs and outputs had `runBytes`. */
  record(heldBytes: number, runBytes: number): void {
    this.heldBytes = heldBytes;
    if (heldBytes <= this.#mostBytes || runBytes < this.#largestRunBytes / 2) return;
    this.#largestRunBytes = Math.max(this.#largestRunBytes, runBytes);
    this.stop();
    this.#timer = setTimeout(() => this.expire(), STALE_AFTER_MS).unref();
  }

  /** Does not wait for more large runs. */
  expire(): void {
    if (this.heldBytes <= this.#mostBytes) return;
    this.isStale = true;
    this.#onStale();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
