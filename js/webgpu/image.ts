// imageToTensor with a device: the filter of helpers/resample.ts, from a texture to a buffer.
import { invalidInput } from "../errors.js";
import type { ImagePlan, Size } from "../helpers/image-plan.js";
import { mismatch } from "../tensors/values.js";
import type { GpuTensor, Pixels, TensorInfo } from "../types.js";
import { BufferSet } from "./buffers.js";
import { Gpu, USAGE } from "./device.js";
import { dispatchOf, mapPass } from "./graph/plan.js";
import { computed, FORMATS, isReal, type Value } from "./graph/value.js";
import { gpuTensor } from "./tensors.js";
import { fromReal, isPerTensor, limitsOf } from "./wgsl/numbers.js";
import type { Shader } from "./wgsl/shader.js";
import { bufferSize } from "./wgsl/storage.js";
import { coordinates } from "./wgsl/walk.js";

// COPY_DST | TEXTURE_BINDING | RENDER_ATTACHMENT, as copying an image asks.
const TEXTURE_USAGE = 2 | 4 | 16;

/** Declares fn(row, column) -> vec4f: a bilinear filter that widens when it shrinks. */
function declareFilter(shader: Shader, picture: Size, { layout, window }: ImagePlan): string {
  const pair = (x: number, y: number): string => `vec2(${shader.float(x)}, ${shader.float(y)})`;
  const spacing = pair(
    (window.width * picture.width) / layout.width,
    (window.height * picture.height) / layout.height,
  );
  shader.include("@group(1) @binding(0) var picture: texture_2d<f32>;");
  return shader.declare(
    "fn",
    `(row: i32, column: i32) -> vec4f {
      let size = ${pair(picture.width, picture.height)};
      let centre = ${pair(window.left, window.top)} * size + (vec2f(vec2(column, row)) + 0.5) * ${spacing};
      if (any(centre < vec2f()) || any(centre > size)) { return vec4f(); }
      let radius = max(${spacing}, vec2f(1));
      let first = vec2i(max(floor(centre - radius + 0.5), vec2f()));
      let end = vec2i(ceil(min(centre + radius - 0.5, size)));
      var sum = vec4f();
      var total = 0.0;
      for (var y = first.y; y < end.y; y++) {
        for (var x = first.x; x < end.x; x++) {
          let weights = radius - abs(vec2f(vec2(x, y)) + 0.5 - centre);
          sum += weights.x * weights.y * round(255 * textureLoad(picture, vec2(x, y), 0));
          total += weights.x * weights.y;
        }
      }
      return sum / total;
    }`,
  );
}

function normalized(picture: Size, info: TensorInfo, plan: ImagePlan): Value {
  const { shape, channels, isPlanar, width, height } = plan.layout;
  return computed(
    { ...info, shape },
    {
      inputs: [],
      width: 1,
      element(shader) {
        const byChannel = (values: number[]): string =>
          `vec4(${[0, 1, 2, 3].map((channel) => shader.float(values[channel] ?? 1)).join(", ")})[channel]`;
        const place = isPlanar
          ? coordinates(shader, "i", ["channel", "row", "column"], [height, width])
          : coordinates(shader, "i", ["row", "column", "channel"], [width, channels]);
        // The weights of ITU-R BT.601.
        const value =
          channels === 1 ? "dot(pixel.rgb, vec3(0.299, 0.587, 0.114))" : "pixel[channel]";
        return `${place}
          let pixel = ${declareFilter(shader, picture, plan)}(row, column);
          let real = divide(${value} - ${byChannel(plan.mean)}, ${byChannel(plan.std)});
          return ${isReal(info) ? fromReal(shader, "real", info) : `saturated(roundAway(real), ${limitsOf(info).join(", ")})`};`;
      },
    },
  );
}

function toRgba({ data, width, height }: Pixels): Uint8ClampedArray {
  const channels = data.length / width / height;
  if (channels === 4) return Uint8ClampedArray.from(data);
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
): Promise<GpuTensor> {
  const { width, height } = picture;
  const most = device.limits.maxTextureDimension2D;
  if (Math.max(width, height) > most)
    throw invalidInput(
      `The picture is ${width} x ${height}, and the device takes ${most} pixels a side`,
    );
  if (!FORMATS[info.dtype] || !isPerTensor(info))
    throw mismatch(info, "only the CPU makes such a tensor: leave out `device`");

  const gpu = await Gpu.of(device);
  const { data } = normalized(picture, info, plan);
  const dispatch = dispatchOf(mapPass(data), gpu.features);
  const buffers = new BufferSet(device);
  let pipeline!: Promise<GPUComputePipeline>;
  let texture: GPUTexture | undefined;
  try {
    await gpu.checked(() => (pipeline = gpu.pipelineFor(dispatch, "auto")));
    const compiled = await pipeline;
    let output!: GPUBuffer;
    await gpu.checked(() => {
      const size = [width, height];
      texture = device.createTexture({ size, format: "rgba8unorm", usage: TEXTURE_USAGE });
      if ("data" in picture)
        device.queue.writeTexture({ texture }, toRgba(picture), { bytesPerRow: 4 * width }, size);
      else device.queue.copyExternalImageToTexture({ source: picture }, { texture }, size);
      const uniforms = buffers.create(
        dispatch.uniforms.byteLength,
        USAGE.uniform | USAGE.copyTarget,
      );
      device.queue.writeBuffer(uniforms, 0, dispatch.uniforms);
      output = buffers.create(bufferSize(data.format, data.count));

      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setPipeline(compiled);
      [[{ buffer: uniforms }, { buffer: output }], [texture.createView()]].forEach(
        (resources, index) => {
          const entries = resources.map((resource, binding) => ({ binding, resource }));
          pass.setBindGroup(
            index,
            device.createBindGroup({ layout: compiled.getBindGroupLayout(index), entries }),
          );
        },
      );
      pass.dispatchWorkgroups(...dispatch.grid);
      pass.end();
      device.queue.submit([encoder.finish()]);
    });
    if (gpu.loss) throw gpu.loss;
    buffers.release(output);
    return gpuTensor({ dtype: info.dtype, shape: plan.layout.shape }, output);
  } finally {
    texture?.destroy();
    buffers.destroy();
  }
}
