import { BufferSet, download, readMapped } from "../../webgpu/buffers.js";
import { Gpu, USAGE } from "../../webgpu/device.js";

export async function copyToGpu(device: GPUDevice, data: ArrayBufferView): Promise<GPUBuffer> {
  const gpu = await Gpu.of(device);
  return gpu.checked(() => new BufferSet(device).upload(data));
}

export async function copyFromGpu(
  device: GPUDevice,
  source: GPUBuffer,
  bytes: number,
): Promise<ArrayBuffer> {
  // A buffer that can be mapped cannot be the source of a copy.
  const read = source.usage & USAGE.mapRead ? readMapped : download;
  return read(await Gpu.of(device), source, bytes);
}
