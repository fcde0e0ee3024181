// The two mapped buffers through which a program's tensors go from the heap and back to it.
import { ignore } from "../abort.js";
import type { BufferSet } from "./buffers.js";
import { MAP_READ, MAP_WRITE, USAGE } from "./device.js";

export interface Transfer {
  /** On the GPU's side. */
  buffer: GPUBuffer;
  /** Rounded up to whole words. */
  bytes: number;
}

const totalOf = (transfers: readonly Transfer[]): number =>
  transfers.reduce((sum, { bytes }) => sum + bytes, 0);

/** It is mapped again while the GPU works, which takes a run less time than `writeBuffer` does. */
export class Upload {
  readonly #staging: GPUBuffer;
  #mapping: Promise<unknown> | undefined;

  constructor(buffers: BufferSet, most: readonly Transfer[]) {
    this.#staging = buffers.create(totalOf(most), USAGE.mapWrite | USAGE.copySource, true);
  }

  get isReady(): boolean {
    return this.#staging.mapState === "mapped";
  }

  /** Call it after the submit, and wait for it before the next `encode`. */
  async prepare(): Promise<void> {
    if (this.#staging.mapState === "unmapped") {
      (this.#mapping = this.#staging.mapAsync(MAP_WRITE)).catch(ignore);
    }
    await this.#mapping;
  }

  encode<T extends Transfer>(
    encoder: GPUCommandEncoder,
    transfers: readonly T[],
    sourceOf: (transfer: T) => Uint8Array,
  ): void {
    if (transfers.length === 0) return;
    const mapped = new Uint8Array(this.#staging.getMappedRange());
    let offset = 0;
    for (const transfer of transfers) {
      mapped.set(sourceOf(transfer), offset);
      encoder.copyBufferToBuffer(this.#staging, offset, transfer.buffer, 0, transfer.bytes);
      offset += transfer.bytes;
    }
    this.#staging.unmap();
  }
}

export class ReadBack {
  readonly #staging: GPUBuffer;

  constructor(buffers: BufferSet, most: readonly Transfer[]) {
    this.#staging = buffers.create(totalOf(most), USAGE.mapRead | USAGE.copyTarget);
  }

  encode(encoder: GPUCommandEncoder, transfers: readonly Transfer[]): void {
    let offset = 0;
    for (const { buffer, bytes } of transfers) {
      encoder.copyBufferToBuffer(buffer, 0, this.#staging, offset, bytes);
      offset += bytes;
    }
  }

  /** Shows `use` the bytes of each transfer, if the submit that was `checked` had no error. */
  async read<T>(
    transfers: readonly Transfer[],
    checked: Promise<void>,
    use: (parts: Uint8Array[]) => T,
  ): Promise<T> {
    const size = totalOf(transfers);
    // Both are waited for, so that no mapping is left pending after an error.
    const outcomes = await Promise.allSettled([checked, this.#staging.mapAsync(MAP_READ, 0, size)]);
    try {
      for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
      const mapped = this.#staging.getMappedRange(0, size);
      let end = 0;
      return use(
        transfers.map(({ bytes }) => new Uint8Array(mapped, (end += bytes) - bytes, bytes)),
      );
    } finally {
      if (outcomes[1].status === "fulfilled") this.#staging.unmap();
    }
  }
}
