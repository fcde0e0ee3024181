// From each kind of picture to its pixels.
import { invalidInput, kindOf } from "../errors.js";
import type { ImageSource, Pixels } from "../types.js";
import type { ImagePlan } from "./image-plan.js";

/** A canvas shrinks a picture to this many times what the tensor needs, and our filter the rest. */
const OVERSAMPLING = 2;

/** An ImageData of halves has values from 0 to 1, so it is drawn like any other picture. */
export const isPixels = (image: ImageSource): image is Pixels =>
  "data" in Object(image) && Reflect.get(image, "pixelFormat") !== "rgba-float16";

export function checkPixels({ data, width, height }: Pixels): void {
  const isSide = (side: number): boolean => Number.isInteger(side) && side > 0;
  if (!isSide(width) || !isSide(height) || ![1, 3, 4].includes(data?.length / width / height)) {
    const given = `${data?.length} values for ${width} x ${height} pixels`;
    throw invalidInput(`A picture has 1, 3 or 4 values for each pixel, but this has ${given}`);
  }
  if (["Uint8Array", "Uint8ClampedArray"].includes(kindOf(data))) return;
  for (let i = 0; i < data.length; i++) {
    if (typeof data[i] === "number" && data[i] >= 0 && data[i] <= 255) continue;
    const value = typeof data[i] === "number" ? data[i] : kindOf(data[i]);
    throw invalidInput(`A picture's values are from 0 to 255, but value ${i} is ${value}`);
  }
}

export async function toBitmap(image: CanvasImageSource | Blob): Promise<ImageBitmap> {
  if (!globalThis.createImageBitmap) {
    const advice = "give { data, width, height }, as readImage of flatrun/node does";
    throw invalidInput(`Only a browser can draw ${kindOf(image)}: ${advice}`);
  }
  if ((image as HTMLImageElement)?.complete === false) await (image as HTMLImageElement).decode();
  return createImageBitmap(image);
}

export function drawn(bitmap: ImageBitmap, { layout, window }: ImagePlan): Pixels {
  const [width, height] = (["width", "height"] as const).map((side) =>
    Math.min(bitmap[side], Math.ceil((OVERSAMPLING * layout[side]) / window[side])),
  );
  const context = new OffscreenCanvas(width, height).getContext("2d")!;
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}
