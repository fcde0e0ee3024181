// What all layers with weights share: from a channel's sum to its stored output.
import {
  constant,
  decline,
  isScaled,
  isUniform,
  scalarOf,
  type Shader,
  type Spec,
  type Value,
} from "../graph/value.js";
import { type Bounds, clamped, fromSteps, isPerTensor, scaleOf } from "../wgsl/numbers.js";
import { laneOf, lanes, type Scalar, typeOf, type Width } from "../wgsl/storage.js";

export interface Layer {
  input: Value;
  weights: Value;
  bias: Value | undefined;
  output: Spec;
  bounds: Bounds;
  /** Whether float32 weights may be stored as halves. */
  allowsHalves: boolean;
}

/** Checks a layer, and gives it quantised weights in place of floats that were made from them. */
export function checkedLayer(layer: Layer, unitAxis: number, takesBlocks: boolean): Layer {
  const { input, output } = layer;
  const hasOneZeroPoint = ({ quantization }: Spec): boolean =>
    new Set(quantization?.zeroPoints).size <= 1;
  const narrow = layer.weights.dequantized;
  const { scales = [], axis = 0 } = narrow?.quantization ?? {};
  const keepsNarrow = narrow?.blocks
    ? takesBlocks && input.dtype === "float32"
    : narrow && hasOneZeroPoint(narrow) && (scales.length === 1 || axis === unitAxis);
  if (layer.weights.blocks && input.dtype !== "float32") decline("its blocks need a float input");
  if (input.dtype === "float16") decline("it computes in float16");
  if (scalarOf(output) === "i32" && !isScaled(output)) decline("its output has no scale");
  if (!hasOneZeroPoint(layer.weights)) decline("its weights have several zero points");
  if (input.dtype === "float32" && ["uint8", "int16"].includes(layer.weights.dtype)) {
    decline("its weights are uint8 or int16, beside a float input");
  }
  if (!isPerTensor(input)) decline("its input has a scale for each channel");
  const { bias } = layer;
  const isBroadcast = bias !== undefined && bias.data.count < output.shape.at(-1)!;
  if (isBroadcast && (isScaled(input) || !isUniform(bias.data))) {
    decline("its bias is one value, and no float constant");
  }
  return keepsNarrow ? { ...layer, weights: narrow! } : layer;
}

export interface Finisher {
  inputs: Value[];
  /** Declares `fn(index, channel, sum)`, which calls `finish`. */
  declare(shader: Shader, sum: Scalar, width: Width): string;
}

/** A sum is over stored values less their zero points, so all scales are applied once, here. */
export function finisherOf({ input, weights, bias, output, bounds }: Layer): Finisher {
  const isQuantized = isScaled(input);
  const toSteps = isQuantized ? scaleOf(input) / scaleOf(output) : 1;
  const weightScales = isScaled(weights) ? weights.quantization!.scales : undefined;
  const scales =
    weightScales &&
    constant({ dtype: "float32", shape: [weightScales.length] }, undefined, () =>
      Float32Array.from(weightScales, (scale) => scale * toSteps),
    );
  return {
    inputs: [bias ?? [], scales ?? []].flat(),
    declare(shader, sum, width) {
      const real = isQuantized
        ? `${sum === "i32" ? "addWide(sum, bias)" : "(sum + f32(bias))"} * scale`
        : "sum * scale + bias";
      const result = isQuantized
        ? fromSteps(shader, real, output, bounds)
        : clamped(shader, real, bounds);
      const one = shader.declare(
        "fn",
        `(sum: ${sum}, bias: ${scalarOf(input)}, scale: f32) -> ${scalarOf(output)} { return ${result}; }`,
      );
      const operands = (j: number): string[] =>
        ["sum", "bias", "scale"].map((name) => laneOf(name, width, j));
      return shader.declare(
        "fn",
        `(index: i32, channel: i32, sum: ${typeOf(sum, width)}) {
          let bias = ${bias ? shader.read(bias, "channel", width) : `${typeOf(scalarOf(input), width)}()`};
          let scale = ${scales ? shader.read(scales, "channel", width) : `${typeOf("f32", width)}(1)`};
          finish(index, ${lanes(width, (j) => `${one}(${operands(j).join(", ")})`)});
        }`,
      );
    },
  };
}
