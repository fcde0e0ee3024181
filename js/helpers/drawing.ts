// The pixels of what only a browser can draw.
import { invalidInput, kindOf } from "../errors.js";
import type { Pixels } from "../types.js";
import type { ImagePlan } from "./image-plan.js";

/** A canvas shrinks a frame to this many times what the tensor needs, and our filter the rest. */
const OVERSAMPLING = 2;
/** The largest canvas that Safari allows on a phone. */
const MAX_CANVAS_PIXELS = 2 ** 24;

type Drawable = CanvasImageSource | Blob;

/** What `readImage` reads too, as opposed to the frames of a video or a canvas. */
export const isFile = (image: Drawable): boolean =>
  ["Blob", "File", "HTMLImageElement"].includes(kindOf(image));

export async function toBitmap(image: Drawable): Promise<ImageBitmap> {
  if (!globalThis.createImageBitmap) {
    const advice = "give { data, width, height }, as readImage of flatrun/node does";
    throw invalidInput(`Only a browser can draw ${kindOf(image)}: ${advice}`);
  }
  if ((image as HTMLImageElement)?.complete === false) await (image as HTMLImageElement).decode();
  return createImageBitmap(image, { premultiplyAlpha: isFile(image) ? "none" : "default" });
}

/** A 2D canvas multiplies colours by their alpha, and so loses those of transparent pixels. */
function readThroughWebGl(bitmap: ImageBitmap): Pixels | undefined {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl");
  if (!gl) return undefined;
  const { width, height } = bitmap;
  const data = new Uint8Array(4 * width * height);
  const texture = gl.createTexture();
  try {
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
    gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, data);
    return gl.getError() === gl.NO_ERROR ? { data, width, height } : undefined;
  } finally {
    // A page may have only a few contexts, and would lose its own oldest.
    gl.getExtension("WEBGL_lose_context")?.loseContext();
  }
}

/** A file is read at its own size, so that it gives the tensor that it gives in Node. */
export function drawn(bitmap: ImageBitmap, { layout, window }: ImagePlan, isFile: boolean): Pixels {
  const isWhole = isFile && bitmap.width * bitmap.height <= MAX_CANVAS_PIXELS;
  const exact = isWhole && layout.channels === 4 && readThroughWebGl(bitmap);
  if (exact) return exact;
  const [width, height] = (["width", "height"] as const).map((side) => {
    const needed = Math.ceil((OVERSAMPLING * layout[side]) / window[side]);
    return isWhole ? bitmap[side] : Math.min(bitmap[side], needed);
  });
  const context = new OffscreenCanvas(width, height).getContext("2d")!;
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}
