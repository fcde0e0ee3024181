// The mapped buffer through which a program's results come back.
import type { BufferSet } from "./buffers.js";
import { MAP_READ, USAGE } from "./device.js";

export interface Transfer {
  /** On the GPU's side. */
  buffer: GPUBuffer;
  /** Rounded up to whole words. */
  bytes: number;
}

const totalOf = (transfers: readonly Transfer[]): number =>
  transfers.reduce((sum, { bytes }) => sum + bytes, 0);

export class ReadBack {
  readonly #buffers: BufferSet;
  #staging: GPUBuffer | undefined;

  constructor(buffers: BufferSet) {
    this.#buffers = buffers;
  }

  /** Makes room, if these are more than any before. */
  reserve(transfers: readonly Transfer[]): void {
    const bytes = totalOf(transfers);
    if (bytes <= (this.#staging?.size ?? 0)) return;
    if (this.#staging) this.#buffers.discard(this.#staging);
    this.#staging = this.#buffers.create(bytes, USAGE.mapRead | USAGE.copyTarget);
  }

  encode(encoder: GPUCommandEncoder, transfers: readonly Transfer[]): void {
    this.reserve(transfers);
    let offset = 0;
    for (const { buffer, bytes } of transfers) {
      if (bytes > 0) encoder.copyBufferToBuffer(buffer, 0, this.#staging!, offset, bytes);
      offset += bytes;
    }
  }

  /** Call it after the submit. Once it resolves, `use` must follow. */
  map(transfers: readonly Transfer[]): Promise<unknown> {
    return this.#staging!.mapAsync(MAP_READ, 0, totalOf(transfers));
  }

  /** Shows `read` the bytes of each transfer, and unmaps them. */
  use<T>(transfers: readonly Transfer[], read: (parts: Uint8Array[]) => T): T {
    try {
      const mapped = this.#staging!.getMappedRange(0, totalOf(transfers));
      let end = 0;
      return read(
        transfers.map(({ bytes }) => new Uint8Array(mapped, (end += bytes) - bytes, bytes)),
      );
    } finally {
      this.#staging!.unmap();
    }
  }
}
