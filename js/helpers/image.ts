import { importWebGpu } from "../backend.js";
import { kindOf, wrapError } from "../errors.js";
import type {
  GpuTensor,
  ImageOptions,
  ImageSource,
  ImageTensor,
  Pixels,
  Tensor,
  TensorInfo,
} from "../types.js";
import { type ImagePlan, LUMA, planImage } from "./image-plan.js";
import { checkPixels, drawn, isPixels, toBitmap } from "./pixels.js";
import { checkInfo, quantize } from "./quantization.js";
import { resample } from "./resample.js";

/** The tensor's real values, in its own order. */
function normalized(pixels: Pixels, { layout, window, mean, std }: ImagePlan): Float32Array {
  const { channels, isPlanar } = layout;
  const count = layout.width * layout.height;
  const source = resample(pixels, window, layout);
  const given = source.length / count;
  const reals = new Float32Array(count * channels);
  const [red, green, blue] = LUMA;
  const stride = isPlanar ? 1 : channels;
  for (let channel = 0; channel < channels; channel++) {
    const [shift, divisor] = [mean[channel], std[channel]];
    const isLuma = channels === 1 && given > 1;
    const isOpaque = channel === 3 && given < 4;
    let from = given === 1 ? 0 : channel;
    let to = isPlanar ? channel * count : channel;
    for (let i = 0; i < count; i++, from += given, to += stride) {
      let value = isOpaque ? 255 : source[from];
      if (isLuma) value = red * value + green * source[from + 1] + blue * source[from + 2];
      reals[to] = (value - shift) / divisor;
    }
  }
  return reals;
}

function fromPixels(pixels: Pixels, info: TensorInfo, plan: ImagePlan): ImageTensor {
  const { shape } = plan.layout;
  const data = normalized(pixels, plan);
  const tensor =
    info.dtype === "float32"
      ? { dtype: info.dtype, shape, data }
      : quantize(data, { ...info, shape, unknownRank: undefined });
  return { tensor, toImage: plan.toImage };
}

/**
 * Resizes a picture with filtering, lays it out as NHWC or NCHW, and normalises and quantises it as
 * `info` asks. A float input with no normalisation in its metadata needs `range`, or `mean` and
 * `std`.
 */
export function imageToTensor(
  image: ImageSource,
  info: TensorInfo,
  options?: ImageOptions & { device?: undefined },
): Promise<ImageTensor>;
export function imageToTensor(
  image: ImageSource,
  info: TensorInfo,
  options: ImageOptions & { device: GPUDevice },
): Promise<ImageTensor<GpuTensor>>;
export function imageToTensor(
  image: ImageSource,
  info: TensorInfo,
  options?: ImageOptions,
): Promise<ImageTensor<Tensor | GpuTensor>>;
export async function imageToTensor(
  image: ImageSource,
  info: TensorInfo,
  options?: ImageOptions,
): Promise<ImageTensor<Tensor | GpuTensor>> {
  let bitmap: ImageBitmap | undefined;
  try {
    checkInfo(info);
    if (isPixels(image)) checkPixels(image);
    const picture = isPixels(image) ? image : (bitmap = await toBitmap(image));
    const plan = planImage(info, picture, options ?? {});
    if (!options?.device)
      return fromPixels(bitmap ? drawn(bitmap, plan) : (picture as Pixels), info, plan);
    const { imageToGpu } = await importWebGpu();
    return { tensor: await imageToGpu(options.device, picture, info, plan), toImage: plan.toImage };
  } catch (error) {
    throw wrapError("invalid_input", `Could not make a tensor of ${kindOf(image)}`, error);
  } finally {
    bitmap?.close();
  }
}
