// Convolutions and matrix products.
import { countOf } from "../../tensors/dtypes.js";
import type { Description } from "../descriptions.js";
import { stacked, zeros } from "../graph/constants.js";
import { limit } from "../graph/limits.js";
import type { Lower, Op } from "../graph/op.js";
import { type Axis, decline, isMap, reshaped, type Value } from "../graph/value.js";
import { depthwise, MAX_DEPTHWISE_COLUMNS } from "../kernels/depthwise.js";
import { checkedLayer, type Layer } from "../kernels/layer.js";
import {
  convolution,
  matrices,
  transposedConvolution,
  type WeightLayout,
} from "../kernels/product/geometry.js";
import { product } from "../kernels/product/product.js";
import { overhangs, unpadded, type Window } from "../kernels/window.js";
import { boundsOf, UNBOUNDED } from "../wgsl/numbers.js";
import { axesOf, broadcastAxes, splitInto } from "../wgsl/walk.js";
import { box } from "./views.js";

const ONE: Axis = { extent: 1, stride: 0 };

/** `input`, `filter` and `bias` say where those are among the node's inputs. */
function layerOf(
  op: Op,
  { bounds = UNBOUNDED, unitAxis = 0, input = 0, filter = 1, bias = 2, takesBlocks = false },
): Layer {
  const { output, allowsHalves } = op;
  const operands = {
    input: op.input(input),
    weights: takesBlocks ? op.weights(filter) : op.input(filter),
  };
  return checkedLayer(
    { ...operands, bias: op.optionalInput(bias), output, bounds, allowsHalves },
    unitAxis,
    takesBlocks,
  );
}

/** The windows over the input that a 2D convolution has now, which may be from before a PAD. */
const windowsOver = (
  { shape }: Value,
  { windows, padding }: Description<"convolution">,
): Window[] =>
  windows.map((window, axis) => ({
    ...window,
    input: shape[axis + 1],
    before: window.before + padding[axis],
  }));

function convolve(layer: Layer, windows: readonly Window[], weights: WeightLayout): Value {
  const { shape, data } = layer.input;
  const isPointwise = windows.every((it) => it.taps === 1 && it.stride === 1 && !overhangs(it));
  return product(
    layer,
    isPointwise && weights.batches[0].extent === 1
      ? matrices(axesOf([data.count / shape.at(-1)!, shape.at(-1)!]), weights)
      : convolution(shape[0], windows, weights),
  );
}

/** For a filter of [spatial axes..., in / groups, out]. */
function unitsLast(
  taps: readonly number[],
  depth: number,
  units: number,
  groups: number,
): WeightLayout {
  return {
    batches: [{ extent: groups, stride: units / groups }],
    taps: { extent: countOf(taps), stride: depth * units },
    depth: { extent: depth, stride: units },
    columns: { extent: units / groups, stride: 1 },
  };
}

/** For a filter of [out, spatial axes..., in / groups]. */
function unitsFirst(shape: readonly number[], groups = 1): WeightLayout {
  const [batches, columns, taps, depth] = axesOf([
    groups,
    shape[0] / groups,
    countOf(shape.slice(1, -1)),
    shape.at(-1)!,
  ]);
  return { batches: [batches], taps, depth, columns };
}

export const conv2d: Lower = (op) => {
  const conv = op.description("convolution");
  const layer = layerOf(op, conv);
  const weights = unitsFirst(layer.weights.shape, conv.groups);
  return convolve(layer, windowsOver(layer.input, conv), weights);
};

export const depthwiseConv2d: Lower = (op) => {
  const conv = op.description("convolution");
  const layer = layerOf(op, conv);
  const [, height, width, units] = layer.weights.shape;
  const windows = windowsOver(layer.input, conv);
  limit("terms in a layer's sums", height * width);
  if (width <= MAX_DEPTHWISE_COLUMNS) return depthwise(layer, windows);
  return convolve(layer, windows, unitsLast([height, width], 1, units, conv.groups));
};

export const conv3d: Lower = (op) => {
  const conv = op.description("convolution");
  const layer = layerOf(op, conv);
  const { shape } = layer.weights;
  const [input, windows] = unpadded(layer.input, conv.windows);
  const weights = unitsLast(shape.slice(0, 3), shape[3], shape[4], conv.groups);
  return convolve({ ...layer, input }, windows, weights);
};

export const transposeConv: Lower = (op) => {
  const conv = op.description("convolution");
  const layer = layerOf(op, conv);
  const { shape } = layer.weights;
  // A filter of volumes is [spatial axes..., out, in].
  const [taps, columns, depth] = axesOf([countOf(shape.slice(0, -2)), ...shape.slice(-2)]);
  const weights = conv.unitAxis === 0 ? unitsFirst(shape) : { taps, depth, columns };
  return product(layer, transposedConvolution(layer.input.shape[0], conv.windows, weights));
};

function denseLayer(op: Op): Layer {
  // Only that format has a second output.
  if (op.outputs.length > 1) decline("its weights are shuffled");
  return layerOf(op, { bounds: boundsOf(op.description("activation")), takesBlocks: true });
}

function denseProduct(layer: Layer, parts?: readonly number[]): Value {
  const depth = layer.weights.shape[1];
  const input = axesOf([layer.input.data.count / depth, depth]);
  return product(layer, matrices(input, unitsFirst(layer.weights.shape), parts));
}

export const fullyConnected: Lower = (op) => denseProduct(denseLayer(op));

/**
 * Three layers of one input as one product, if they are alike: those that make an attention's query,
 * key and value. Two gain nothing, since what follows them can no longer be their epilogue.
 */
export function joinedFullyConnected(ops: readonly Op[], maxBytes: number): Value[] | undefined {
  if (ops.length !== 3) return undefined;
  const layers = ops.map(denseLayer);
  const formOf = ({ weights, bounds }: Layer): string => {
    const { data, shape, quantization, blocks } = weights;
    const scaling = [quantization?.zeroPoints[0], blocks?.size, blocks?.scales.dtype];
    return String([data.format, shape[1], scaling, bounds]);
  };
  const units = layers.map(({ weights }) => weights.shape[0]);
  const biasData = layers.find(({ bias }) => bias)?.bias!.data;
  const fits = (layer: Layer, i: number): boolean =>
    formOf(layer) === formOf(layers[0]) &&
    [layer.input, layer.output].every(({ dtype }) => dtype === "float32") &&
    units[i] % 4 === 0 &&
    (!layer.bias ||
      (layer.bias.data.count === units[i] && layer.bias.data.format === biasData!.format));
  const counts = layers.map(({ output }) => countOf(output.shape));
  const total = (sizes: number[]): number => sizes.reduce((sum, size) => sum + size);
  const largest = Math.max(total(counts), total(layers.map(({ weights }) => weights.data.count)));
  if (!layers.every(fits) || 8 * largest > maxBytes) return undefined;

  const [first] = layers;
  const all = denseProduct(
    {
      ...first,
      weights: stacked(layers.map(({ weights }) => weights)),
      bias:
        biasData &&
        stacked(
          layers.map(({ bias }, i) =>
            reshaped(bias ?? zeros(biasData.dtype, units[i]), [units[i]]),
          ),
        ),
      output: { dtype: "float32", shape: [total(counts)] },
    },
    units,
  );
  let start = 0;
  return counts.map((count) => box(all, [(start += count) - count], [count]));
}

/** Reads through a view that has a stride for each dimension, and swaps the last two if asked. */
function stridedOperand(value: Value, swaps: boolean): [Value, Axis[]] {
  const { step } = value.data;
  const view = step && isMap(step) && step.view?.start === 0 ? step.view : undefined;
  const strided = view && splitInto(view.axes, value.shape)?.inner;
  const axes = strided ?? axesOf(value.shape);
  if (swaps) axes.push(...axes.splice(-2, 1));
  return [strided ? { ...value, data: step!.inputs[0].data } : value, axes];
}

export const batchMatMul: Lower = (op) => {
  const { leftIsTransposed, rightIsTransposed } = op.description("matMul");
  const layer = layerOf(op, { unitAxis: op.input(1).shape.length - (rightIsTransposed ? 2 : 1) });
  const [input, left] = stridedOperand(layer.input, leftIsTransposed !== 0);
  const [weights, right] = stridedOperand(layer.weights, rightIsTransposed !== 0);
  const [leftBatches, batches] = [left, right].map((axes) =>
    broadcastAxes(axes.slice(0, -2), op.output.shape.slice(0, -2)),
  );
  const [depth, columns] = right.slice(-2);
  const geometry = matrices([...leftBatches, ...left.slice(-2)], {
    batches,
    taps: ONE,
    depth,
    columns,
  });
  return product({ ...layer, input, weights }, geometry);
};
