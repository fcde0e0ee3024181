import { kindOf, readArgument } from "../errors.js";
import { pagedBuffer } from "../platform/pages.js";
import type { PoolTensor } from "../worker/protocol.js";

/** Any typed array may start at a multiple of this. */
const ALIGNMENT = 8;

/**
 * Holds one run's inputs at a time, in memory that a worker shares. Unlike a buffer that moves with
 * a message, it is not allocated for each run, and the inputs outlive the worker.
 */
export class InputBuffer {
  #memory = new SharedArrayBuffer(0);

  get byteLength(): number {
    return this.#memory.byteLength;
  }

  /** Gives copies, which last until the next call. */
  hold(feeds: readonly PoolTensor[]): PoolTensor[] {
    let end = 0;
    return feeds.map(({ shape, data }) => {
      const start = Math.ceil(end / ALIGNMENT) * ALIGNMENT;
      end = start + data.byteLength;
      return readArgument("an input", () => {
        if (end > this.#memory.byteLength) this.#grow(end);
        // Its own constructor may be Buffer, or any other subclass.
        const array = Reflect.get(globalThis, kindOf(data)) as Uint8ArrayConstructor;
        const copy = new array(this.#memory, start, data.length);
        copy.set(data as Uint8Array);
        return { shape, data: copy };
      });
    });
  }

  /** By doubling, since shared memory is slow to be collected. Earlier copies stay where they are. */
  #grow(size: number): void {
    this.#memory = pagedBuffer(SharedArrayBuffer, Math.max(size, 2 * this.#memory.byteLength));
  }
}
