// Turns a photo into a model's input.
import Vips from "wasm-vips";

const vips = await Vips({ dynamicLibraries: [] });

/**
 * @typedef {object} Letterbox
 * @property {Float32Array} pixels RGB, from -1 to 1.
 * @property {(x: number, y: number) => [number, number]} toPhoto From 0..1 to the photo's pixels.
 */

export class Photo {
  #image;

  /**
   * Decodes a JPEG, PNG or WebP file, and turns it upright if its EXIF data says so.
   * @param {Uint8Array} bytes
   * @throws {Error} If the bytes are not a whole image.
   */
  constructor(bytes) {
    try {
      const stored = vips.Image.newFromBuffer(bytes, "", { fail_on: "truncated" });
      const rgb = stored.autorot().colourspace("srgb");
      this.#image = (rgb.hasAlpha() ? rgb.flatten({ background: 255 }) : rgb).copyMemory();
    } catch (cause) {
      throw new Error("it is not a JPEG, PNG or WebP image, or it is cut short", { cause });
    }
    this.width = this.#image.width;
    this.height = this.#image.height;
  }

  /**
   * Fits the photo in the middle of a black square, because a stretched face scores poorly.
   * @param {number} size
   * @returns {Letterbox}
   */
  letterbox(size) {
    const fitted = this.#image.thumbnailImage(size, { height: size });
    const left = (size - fitted.width) >> 1;
    const top = (size - fitted.height) >> 1;
    const bytes = fitted.embed(left, top, size, size).writeToMemory();
    return {
      pixels: Float32Array.from(bytes, (value) => value / 127.5 - 1),
      toPhoto: (x, y) => [
        ((x * size - left) / fitted.width) * this.width,
        ((y * size - top) / fitted.height) * this.height,
      ],
    };
  }
}
