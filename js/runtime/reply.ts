import type { ArrayType } from "../tensors/dtypes.js";
import type { DType, TensorInfo } from "../types.js";
import type { ReplyAddress } from "./exports.js";
import type { Heap } from "./heap.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Reads, in the same order, what a `Reply` of binding/boundary.h wrote. */
export class Reply {
  readonly #heap: Heap;
  readonly #words: DataView;
  #next: number;

  constructor(heap: Heap, address: ReplyAddress) {
    this.#heap = heap;
    this.#words = new DataView(heap.memory.buffer);
    this.#next = address >>> 0;
  }

  int(): number {
    return this.#words.getInt32((this.#next += 4) - 4, true);
  }

  /** Or an address. */
  size(): number {
    return this.int() >>> 0;
  }

  real(): number {
    return this.#words.getFloat64((this.#next += 8) - 8, true);
  }

  list<T>(read: (index: number) => T): T[] {
    return Array.from({ length: this.int() }, (_, index) => read(index));
  }

  /** A copy: in the file the items may be misaligned, and many APIs refuse shared memory. */
  array<T>(type: ArrayType<T>): T {
    let address = this.size();
    const count = this.int() >>> 0;
    const bytes = count * type.BYTES_PER_ELEMENT;
    if (address === 0) {
      address = this.#next;
      this.#next += Math.ceil(bytes / 4) * 4;
    }
    const { buffer } = this.#heap.bytes(address, bytes).slice();
    return new type(buffer, 0, count);
  }

  text(): string {
    return decoder.decode(this.array(Uint8Array));
  }

  tensorInfo(): TensorInfo {
    const info: TensorInfo = {
      name: this.text(),
      index: this.int(),
      dtype: this.text() as DType,
      shape: this.list(() => this.int()),
    };
    if (this.int()) info.unknownRank = true;
    const scales = [...this.array(Float32Array)];
    const points = this.array(BigInt64Array);
    const axis = this.int();
    if (scales.length > 0) {
      const zeroPoints = scales.map((_, channel) => Number(points[channel] ?? points[0] ?? 0));
      info.quantization = { scales, zeroPoints, axis };
    }
    return info;
  }
}
