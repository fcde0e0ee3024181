// The other side of wasm/helpers/picture.cc.
import type { Pixels } from "../types.js";
import type { ImagePlan } from "./image-plan.js";
import { HelperModule } from "./module.js";
import { isBytes } from "./pixels.js";

/** Set by the bundler, in hexadecimal. */
declare const PICTURE_MODULE: string;

interface Exports {
  resize(
    axes: number,
    colours: number,
    channels: number,
    valueBytes: number,
    alpha: number,
    tensorChannels: number,
    isPlanar: boolean,
  ): number;
}

const ALPHA_IGNORED = 0;
const ALPHA_KEPT = 1;
const ALPHA_OVER_BACKGROUND = 2;

let module: HelperModule<Exports> | undefined;
/** Of the picture that is being resized. Rows cross as they are needed, and so stay in the cache. */
let copyRows: ((to: number, first: number, count: number) => void) | undefined;

/** The tensor's real values, in its own order. With `isFlattened`, RGBA is laid over the background. */
export function resample(picture: Pixels, plan: ImagePlan, isFlattened: boolean): Float32Array {
  const { data, width, height, hasAlpha } = picture;
  const { layout, window, background, mean, std } = plan;
  const values = isBytes(data) ? data : new Float32Array(data);
  const type = (isBytes(data) ? Uint8Array : Float32Array) as Uint8ArrayConstructor;
  const rowLength = data.length / height;
  const channels = rowLength / width;
  const isKept = channels === 4 && hasAlpha !== false;
  const alpha = isFlattened ? ALPHA_OVER_BACKGROUND : isKept ? ALPHA_KEPT : ALPHA_IGNORED;
  const axes = Float64Array.of(
    ...[width, window.left, window.width, layout.width],
    ...[height, window.top, window.height, layout.height],
  );
  const colours = new Float32Array(12);
  [background, mean, std].forEach((colour, i) => colours.set(colour, 4 * i));

  const wasm = (module ??= new HelperModule<Exports>(PICTURE_MODULE, {
    copy_rows: (to: number, first: number, count: number) => copyRows!(to, first, count),
  }));
  copyRows = (to, first, count) =>
    new type(wasm.buffer, to).set(values.subarray(first * rowLength, (first + count) * rowLength));
  try {
    return wasm.run((exports) => {
      const tensor = exports.resize(
        wasm.put(axes),
        wasm.put(colours),
        channels,
        type.BYTES_PER_ELEMENT,
        alpha,
        layout.channels,
        layout.isPlanar,
      );
      return wasm.floatsAt(tensor, layout.width * layout.height * layout.channels);
    });
  } finally {
    copyRows = undefined;
  }
}
