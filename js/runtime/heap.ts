import type { ArrayType } from "../tensors/dtypes.js";
import type { Address } from "./exports.js";

/** The wasm memory. It is shared, so a view stays valid when it grows, but keeps its old length. */
export class Heap {
  readonly memory: Pick<WebAssembly.Memory, "buffer">;
  readonly addressBytes: number = 4;
  // Reading `memory.buffer` costs more than a small model's run.
  #buffer: ArrayBufferLike;
  #size: number;

  constructor(memory: Pick<WebAssembly.Memory, "buffer">) {
    this.memory = memory;
    this.#buffer = memory.buffer;
    this.#size = this.#buffer.byteLength;
  }

  view<T>(type: ArrayType<T>, address: Address, length: number): T {
    const start = address >>> 0;
    if (start + length * type.BYTES_PER_ELEMENT > this.#size) {
      this.#buffer = this.memory.buffer;
      this.#size = this.#buffer.byteLength;
    }
    return new type(this.#buffer, start, length);
  }

  bytes(address: Address, length: number): Uint8Array {
    return this.view(Uint8Array, address, length);
  }
}
