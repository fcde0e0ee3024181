import { importWebGpu } from "../backend.js";
import { kindOf, wrapError } from "../errors.js";
import type {
  GpuTensor,
  ImageOptions,
  ImageSource,
  ImageTensor,
  Tensor,
  TensorInfo,
} from "../types.js";
import { drawn, isFile, toBitmap } from "./drawing.js";
import { planImage } from "./image-plan.js";
import { checkPixels, hasAlpha, isPixels } from "./pixels.js";
import { checkInfo, tensorOf } from "./quantization.js";
import { resample } from "./resample.js";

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
    return {
      tensor: tensorOf(resample(pixels, plan, isFlattened), plan.layout.shape, info),
      toImage,
    };
  } catch (error) {
    throw wrapError("invalid_input", `Could not make a tensor of ${kindOf(image)}`, error);
  } finally {
    bitmap?.close();
  }
}
