// imageToTensor with a device: from a picture, through a texture, to a buffer.
import { invalidInput } from "../errors.js";
import type { ImagePlan } from "../helpers/image-plan.js";
import { mismatch } from "../tensors/values.js";
import type { GpuTensor, Pixels, TensorInfo } from "../types.js";
import { BufferSet, maxTensorBytes } from "./buffers.js";
import { bindGroupOf, uploadUniforms } from "./commands.js";
import { Gpu } from "./device.js";
import { dispatchOf, mapPass } from "./graph/plan.js";
import { FORMATS } from "./graph/value.js";
import { normalized } from "./kernels/picture.js";
import { gpuTensor } from "./tensors.js";
import { isPerTensor } from "./wgsl/numbers.js";
import { bufferSize } from "./wgsl/storage.js";

// COPY_DST | TEXTURE_BINDING | RENDER_ATTACHMENT, as copying an image asks.
const TEXTURE_USAGE = 2 | 4 | 16;

function toRgba({ data, width, height, hasAlpha }: Pixels): Uint8ClampedArray {
  const channels = data.length / width / height;
  if (channels === 4 && hasAlpha !== false) return new Uint8ClampedArray(data);
  const rgba = new Uint8ClampedArray(4 * width * height).fill(255);
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let c = 0; c < 3; c++) rgba[4 * pixel + c] = data[pixel * channels + (c % channels)];
  }
  return rgba;
}

export async function imageToGpu(
  device: GPUDevice,
  picture: Pixels | ImageBitmap,
  info: TensorInfo,
  plan: ImagePlan,
  isFlattened: boolean,
): Promise<GpuTensor> {
  const { width, height } = picture;
  const most = device.limits.maxTextureDimension2D;
  if (Math.max(width, height) > most)
    throw invalidInput(
      `The picture is ${width} x ${height}, and the device takes ${most} pixels a side`,
    );
  if (!FORMATS[info.dtype] || !isPerTensor(info))
    throw mismatch(info, "only the CPU makes such a tensor: leave out `device`");

  const { data } = normalized(picture, info, plan, isFlattened);
  const bytes = bufferSize(data.format, data.count);
  if (bytes > maxTensorBytes(device))
    throw mismatch(info, `the device takes ${maxTensorBytes(device)} bytes: leave out \`device\``);

  const gpu = await Gpu.of(device);
  const dispatch = dispatchOf(mapPass(data), gpu.features);
  const buffers = new BufferSet(device);
  let texture: GPUTexture | undefined;
  try {
    const pipeline = await gpu.checked(() => gpu.pipelineFor(dispatch.code, "auto"));
    const made = await gpu.checked(() => {
      const size = [width, height];
      texture = device.createTexture({ size, format: "rgba8unorm", usage: TEXTURE_USAGE });
      if ("data" in picture)
        device.queue.writeTexture({ texture }, toRgba(picture), { bytesPerRow: 4 * width }, size);
      else device.queue.copyExternalImageToTexture({ source: picture }, { texture }, size);
      const output = buffers.create(bytes);

      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      const [uniforms] = uploadUniforms(device, buffers, [dispatch]);
      [[uniforms, { buffer: output }], [texture.createView()]].forEach((resources, group) => {
        pass.setBindGroup(
          group,
          bindGroupOf(device, pipeline.getBindGroupLayout(group), resources),
        );
      });
      pass.dispatchWorkgroups(...dispatch.grid);
      pass.end();
      device.queue.submit([encoder.finish()]);
      return output;
    });
    if (gpu.loss) throw gpu.loss;
    buffers.release(made);
    return gpuTensor({ dtype: info.dtype, shape: plan.layout.shape }, made);
  } finally {
    texture?.destroy();
    buffers.destroy();
  }
}
