// The mapped buffers through which a program's large inputs go, and its results come back.
import { ignore } from "../abort.js";
import { type BufferSet, wordBytes, write } from "./buffers.js";
import { MAP_READ, MAP_WRITE, USAGE } from "./device.js";

export interface Transfer {
  /** On the GPU's side. */
  buffer: GPUBuffer;
  /** Rounded up to whole words. */
  bytes: number;
}

const totalOf = (transfers: readonly Transfer[]): number =>
  transfers.reduce((sum, { bytes }) => sum + bytes, 0);

/** From this size on, `writeBuffer` takes longer than a mapped buffer, and up to twice as long. */
const LEAST_STAGED_BYTES = 1 << 17;

/** Writes a program's inputs. Each large one gets a buffer that is mapped again while the GPU works. */
export class Uploads {
  readonly #device: GPUDevice;
  readonly #buffers: BufferSet;
  readonly #stagings = new Map<GPUBuffer, GPUBuffer>();

  constructor(device: GPUDevice, buffers: BufferSet) {
    this.#device = device;
    this.#buffers = buffers;
  }

  reserve({ buffer, bytes }: Transfer): void {
    if (bytes < LEAST_STAGED_BYTES) return;
    this.#stagings.set(
      buffer,
      this.#buffers.create(bytes, USAGE.mapWrite | USAGE.copySource, true),
    );
  }

  /** Copies `data` at once. A run that did not wait for the GPU may find the last copy under way. */
  write(target: GPUBuffer, data: ArrayBufferView): void {
    const [device, staging] = [this.#device, this.#stagings.get(target)];
    if (staging?.mapState !== "mapped") return write(device, target, data);
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    new Uint8Array(staging.getMappedRange()).set(bytes);
    staging.unmap();
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(staging, 0, target, 0, wordBytes(bytes.length));
    device.queue.submit([encoder.finish()]);
    staging.mapAsync(MAP_WRITE).catch(ignore);
  }
}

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
