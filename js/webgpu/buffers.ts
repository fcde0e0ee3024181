import { type Gpu, MAP_READ, TENSOR_USAGE, USAGE } from "./device.js";
import { hastened, IS_BROWSER } from "./waiting.js";

/** Copies move whole 32-bit words. */
export const wordBytes = (bytes: number): number => Math.ceil(bytes / 4) * 4;

/** A shader reads 16 bytes at a time. */
export const paddedBytes = (bytes: number): number => Math.max(Math.ceil(bytes / 16), 1) * 16;

/** The most that one tensor may take. A shader's indices are i32. */
export function maxTensorBytes({ limits }: GPUDevice): number {
  const most = Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize, 2 ** 31);
  return most - (most % 16);
}

/** Copies `data` at once, for the start of `target`. */
export function write({ queue }: GPUDevice, target: GPUBuffer, data: ArrayBufferView): void {
  let bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  // Node's binding of WebGPU crashes on shared memory.
  if (!IS_BROWSER && !(data.buffer instanceof ArrayBuffer)) bytes = bytes.slice();
  const whole = bytes.length - (bytes.length % 4);
  // An empty write ends Deno with a panic.
  if (whole > 0) queue.writeBuffer(target, 0, bytes.subarray(0, whole));
  if (whole === bytes.length) return;
  const last = new Uint8Array(4);
  last.set(bytes.subarray(whole));
  queue.writeBuffer(target, whole, last);
}

/** Buffers that are destroyed together. */
export class BufferSet {
  readonly #device: GPUDevice;
  readonly #buffers = new Set<GPUBuffer>();

  constructor(device: GPUDevice) {
    this.#device = device;
  }

  get bytes(): number {
    return [...this.#buffers].reduce((sum, { size }) => sum + size, 0);
  }

  create(bytes: number, usage: number = TENSOR_USAGE, mappedAtCreation = false): GPUBuffer {
    const buffer = this.#device.createBuffer({ size: paddedBytes(bytes), usage, mappedAtCreation });
    this.#buffers.add(buffer);
    return buffer;
  }

  upload(data: ArrayBufferView, bytes = data.byteLength, usage?: number): GPUBuffer {
    const target = this.create(bytes, usage);
    write(this.#device, target, data);
    return target;
  }

  /** A new buffer with what `source` holds once the work that is queued by now is done. */
  copy(source: GPUBuffer, bytes: number, usage?: number): GPUBuffer {
    const target = this.create(bytes, usage);
    const encoder = this.#device.createCommandEncoder();
    encoder.copyBufferToBuffer(source, 0, target, 0, wordBytes(bytes));
    this.#device.queue.submit([encoder.finish()]);
    return target;
  }

  has(buffer: GPUBuffer): boolean {
    return this.#buffers.has(buffer);
  }

  /** Hands a buffer over to the caller. */
  release(buffer: GPUBuffer): void {
    this.#buffers.delete(buffer);
  }

  discard(buffer: GPUBuffer): void {
    this.release(buffer);
    buffer.destroy();
  }

  destroy(): void {
    for (const buffer of this.#buffers) buffer.destroy();
    this.#buffers.clear();
  }
}

/** The first bytes of a buffer that has the usage MAP_READ. */
export async function readMapped(gpu: Gpu, source: GPUBuffer, bytes: number): Promise<ArrayBuffer> {
  try {
    await hastened(gpu.device, source.mapAsync(MAP_READ));
    const copy = source.getMappedRange().slice(0, bytes);
    source.unmap();
    return copy;
  } catch (error) {
    throw gpu.failure(error);
  }
}

/** The first bytes of a buffer that has the usage COPY_SRC. */
export async function download(gpu: Gpu, source: GPUBuffer, bytes: number): Promise<ArrayBuffer> {
  const buffers = new BufferSet(gpu.device);
  try {
    const usage = USAGE.mapRead | USAGE.copyTarget;
    return await readMapped(
      gpu,
      await gpu.checked(() => buffers.copy(source, bytes, usage)),
      bytes,
    );
  } finally {
    buffers.destroy();
  }
}
