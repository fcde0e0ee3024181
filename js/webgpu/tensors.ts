// Tensors that callers hold on the GPU.
import { DISPOSE } from "../dispose.js";
import { FlatrunError, quote } from "../errors.js";
import { countOf, ENCODINGS } from "../tensors/dtypes.js";
import { checkShape } from "../tensors/input.js";
import { mismatch } from "../tensors/values.js";
import type { GpuTensor, TensorInfo } from "../types.js";
import { wordBytes } from "./buffers.js";
import { USAGE } from "./device.js";

type Typed = Pick<GpuTensor, "dtype" | "shape">;

export function tensorBytes({ dtype, shape }: Typed): number {
  const { array, parts = 1 } = ENCODINGS[dtype]!;
  return countOf(shape) * parts * array.BYTES_PER_ELEMENT;
}

export function checkFitsBuffer({ name, dtype }: TensorInfo): void {
  if (ENCODINGS[dtype] && !ENCODINGS[dtype].packedBits) return;
  throw new FlatrunError(
    "unsupported",
    `${quote(name)} is ${dtype}, which a GpuTensor cannot hold`,
  );
}

export function checkGpuInput(input: GpuTensor, info: TensorInfo, anyShape: boolean): void {
  checkFitsBuffer(info);
  if (input.dtype !== info.dtype)
    throw mismatch(info, `was given a GpuTensor of ${String(input.dtype)}`);
  checkShape(input.shape, info, anyShape);
  const [{ size, usage }, needed] = [input.buffer, wordBytes(tensorBytes(input))];
  if (size < needed)
    throw mismatch(info, `its buffer has ${size} bytes where ${needed} are needed`);
  if (!(usage & USAGE.copySource)) throw mismatch(info, "its buffer lacks the usage COPY_SRC");
}

export function gpuTensor({ dtype, shape }: Typed, buffer: GPUBuffer): GpuTensor {
  const dispose = (): void => buffer.destroy();
  return { dtype, shape, buffer, dispose, [DISPOSE]: dispose } as unknown as GpuTensor;
}
