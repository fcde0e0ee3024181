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
import { drawn, isFile, toBitmap } from "./drawing.js";
import { type ImagePlan, LUMA, planImage } from "./image-plan.js";
import { checkPixels, hasAlpha, isPixels } from "./pixels.js";
import { checkInfo, quantize } from "./quantization.js";
import { resample } from "./resample.js";

/** The tensor's real values, in its own order. */
function normalized(pixels: Pixels, plan: ImagePlan, isFlattened: boolean): Float32Array {
  const { layout, window, background, mean, std } = plan;
  const { channels, isPlanar } = layout;
  const count = layout.width * layout.height;
  const source = resample(pixels, window, layout, isFlattened ? background : undefined);
  const given = source.length / count;
  const reals = new Float32Array(count * channels);
  const [red, green, blue] = LUMA;
  const grey = red * background[0] + green * background[1] + blue * background[2];
  const stride = isPlanar ? 1 : channels;
  for (let channel = 0; channel < channels; channel++) {
    const [shift, divisor] = [mean[channel], std[channel]];
    const isLuma = channels === 1 && given > 1;
    const isOpaque = channel === 3 && (given < 4 || pixels.hasAlpha === false);
    const padding = channels === 1 ? grey : (background[channel] ?? 0);
    let from = given === 1 || isOpaque ? 0 : channel;
    let to = isPlanar ? channel * count : channel;
    for (let i = 0; i < count; i++, from += given, to += stride) {
      let value = source[from];
      if (Number.isNaN(value)) value = padding;
      else if (isOpaque) value = 255;
      else if (isLuma) value = red * value + green * source[from + 1] + blue * source[from + 2];
      reals[to] = (value - shift) / divisor;
    }
  }
  return reals;
}

function fromPixels(
  pixels: Pixels,
  info: TensorInfo,
  plan: ImagePlan,
  isFlattened: boolean,
): Tensor {
  const { shape } = plan.layout;
  const data = normalized(pixels, plan, isFlattened);
  return info.dtype === "float32"
    ? { dtype: info.dtype, shape, data }
    : quantize(data, { ...info, shape, unknownRank: undefined });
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
    const isFlattened = plan.layout.channels < 4 && (!isPixels(image) || hasAlpha(image));
    const { toImage } = plan;
    if (options?.device) {
      const { imageToGpu } = await importWebGpu();
      return {
        tensor: await imageToGpu(options.device, picture, info, plan, isFlattened),
        toImage,
      };
    }
    const pixels = isPixels(image) ? image : drawn(bitmap!, plan, isFile(image));
    return { tensor: fromPixels(pixels, info, plan, isFlattened), toImage };
  } catch (error) {
    throw wrapError("invalid_input", `Could not make a tensor of ${kindOf(image)}`, error);
  } finally {
    bitmap?.close();
  }
}
