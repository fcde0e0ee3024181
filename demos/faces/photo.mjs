// Decodes a photo. `readImage` of flatrun/node is simpler, but reads no WebP.
import { readFile } from "node:fs/promises";
import Vips from "wasm-vips";

const vips = await Vips({ dynamicLibraries: [] });

/**
 * Reads a JPEG, PNG or WebP file as RGB, and turns it upright if its EXIF data says so.
 * @param {string} path
 * @returns {Promise<import("flatrun").Pixels>}
 */
export async function readPhoto(path) {
  const bytes = await readFile(path);
  try {
    const stored = vips.Image.newFromBuffer(bytes, "", { fail_on: "truncated" });
    const colours = stored.autorot().colourspace("srgb");
    const rgb = colours.hasAlpha() ? colours.flatten({ background: 255 }) : colours;
    const data = /** @type {Uint8Array} */ (rgb.writeToMemory());
    return { data, width: rgb.width, height: rgb.height };
  } catch (cause) {
    throw new Error("it is not a JPEG, PNG or WebP image, or it is cut short", { cause });
  }
}
