import type { Address } from "../runtime/exports.js";
import { Heap } from "../runtime/heap.js";
import type { ArrayType } from "../tensors/dtypes.js";
import type { NativeExports } from "./addon.js";

const MOST_BUFFERS = 1024;

/** The process's memory, of which JavaScript sees the pieces that it asks for. */
export class NativeHeap extends Heap {
  override readonly addressBytes = 8;
  readonly #exports: NativeExports;
  /** By address. Node frees such a buffer only between tasks, so a loop must not keep making them. */
  readonly #buffers = new Map<Address, ArrayBuffer>();

  constructor(exports: NativeExports) {
    super({ buffer: new ArrayBuffer(0) });
    this.#exports = exports;
  }

  override view<T>(type: ArrayType<T>, address: Address, length: number): T {
    const bytes = length * type.BYTES_PER_ELEMENT;
    if (bytes === 0) return new type(this.memory.buffer, 0, 0);
    let buffer = this.#buffers.get(address);
    if (!buffer || buffer.byteLength < bytes) {
      if (this.#buffers.size >= MOST_BUFFERS) this.forget();
      this.#buffers.set(address, (buffer = this.#exports.view(address, bytes)));
    }
    return new type(buffer, 0, length);
  }

  /** The engine counts a buffer as memory in use, even once its bytes have been freed. */
  forget(): void {
    this.#buffers.clear();
  }
}
