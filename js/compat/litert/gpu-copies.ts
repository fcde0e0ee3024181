import { wrapError } from "../../errors.js";

// Node has no GPUBufferUsage unless a program installs it.
const MAP_READ = 1;
const COPY_SRC = 4;
const COPY_DST = 8;
const STORAGE = 128;

const wholeWords = (bytes: number): number => Math.ceil(bytes / 4) * 4;

export function upload(device: GPUDevice, data: ArrayBufferView): GPUBuffer {
  const buffer = device.createBuffer({
    size: wholeWords(data.byteLength),
    usage: STORAGE | COPY_SRC | COPY_DST,
    mappedAtCreation: true,
  });
  new Uint8Array(buffer.getMappedRange()).set(new Uint8Array(data.buffer));
  buffer.unmap();
  return buffer;
}

export async function download(
  device: GPUDevice,
  source: GPUBuffer,
  bytes: number,
): Promise<ArrayBuffer> {
  const size = wholeWords(bytes);
  const isReadable = (source.usage & MAP_READ) !== 0;
  const readable = isReadable ? source : device.createBuffer({ size, usage: MAP_READ | COPY_DST });
  try {
    if (!isReadable) await copy(device, source, readable);
    await readable.mapAsync(MAP_READ, 0, size);
    return readable.getMappedRange(0, size).slice(0, bytes);
  } catch (error) {
    throw wrapError("backend", "Could not read the tensor from the GPU", error);
  } finally {
    if (isReadable) readable.unmap();
    else readable.destroy();
  }
}

/** A copy that the device refuses would otherwise read as zeros. */
async function copy(device: GPUDevice, source: GPUBuffer, target: GPUBuffer): Promise<void> {
  device.pushErrorScope("validation");
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(source, 0, target, 0, target.size);
  device.queue.submit([encoder.finish()]);
  const error = await device.popErrorScope();
  if (error) throw new Error(error.message);
}
