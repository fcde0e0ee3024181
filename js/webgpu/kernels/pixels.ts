// What pools and resizes share. As on the CPU, they work on stored values, whatever the output's scale.
import { countOf } from "../../tensors/dtypes.js";
import { computed, scalarOf, type Shader, type Spec, type Value, widthOf } from "../graph/value.js";
import {
  type Bounds,
  clamped,
  limitsOf,
  scaleOf,
  UNBOUNDED,
  zeroPointOf,
} from "../wgsl/numbers.js";
import { typeOf, type Width } from "../wgsl/storage.js";
import { coordinates } from "../wgsl/walk.js";
import { elementwise } from "./elementwise.js";

type PixelCode = (shader: Shader, width: Width, pixel: (y: string, x: string) => string) => string;

/** A map from an image to an image. Its code sees `row` and `column`, and can read any pixel. */
export function mapPixels(output: Spec, inputs: readonly Value[], code: PixelCode): Value {
  const [input] = inputs;
  const [, , columns, channels] = input.shape;
  return computed(output, {
    inputs,
    width: widthOf(channels),
    element(shader, width) {
      const [line, step] = [shader.int(columns), shader.int(channels)];
      const pixel = (y: string, x: string): string =>
        `${typeOf(scalarOf(output), width)}(${shader.read(input, `start + (${y} * ${line} + ${x}) * ${step}`, width)})`;
      return `
        ${coordinates(shader, "i", ["image", "row", "column", "channel"], output.shape.slice(1))}
        let start = image * ${shader.int(countOf(input.shape.slice(1)))} + channel;
        ${code(shader, width, pixel)}`;
    },
  });
}

/** Stored values that were computed as floats, in the type of `output`. */
export function rounded(output: Spec, floats: Value, bounds = UNBOUNDED): Value {
  if (output.dtype === "float32" && bounds[0] === -Infinity) return floats;
  const stored = bounds.map((bound) =>
    output.quantization && scalarOf(output) === "i32"
      ? zeroPointOf(output) + Math.sign(bound) * Math.round(Math.abs(bound) / scaleOf(output))
      : bound,
  ) as unknown as Bounds;
  return elementwise(output, [floats], (shader) => {
    const x = clamped(shader, "a", stored);
    return `return ${scalarOf(output) === "f32" ? x : `saturated(roundAway(${x}), ${limitsOf(output).join(", ")})`};`;
  });
}
