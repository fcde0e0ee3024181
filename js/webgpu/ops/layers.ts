// Convolutions and matrix products.
import { countOf } from "../../tensors/dtypes.js";
import type { Description } from "../descriptions.js";
import { limit } from "../graph/limits.js";
import type { Lower, Op } from "../graph/op.js";
import { type Axis, decline, isMap, type Value } from "../graph/value.js";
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

const ONE: Axis = { extent: 1, stride: 0 };

/** `input`, `filter` and `bias` say where those are among the node's inputs. */
function layerOf(
  op: Op,
  { bounds = UNBOUNDED, unitAxis = 0, input = 0, filter = 1, bias = 2 },
): Layer {
  const { output, allowsHalves } = op;
  const operands = { input: op.input(input), weights: op.input(filter) };
  return checkedLayer(
    { ...operands, bias: op.optionalInput(bias), output, bounds, allowsHalves },
    unitAxis,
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

export const fullyConnected: Lower = (op) => {
  // Only that format has a second output.
  if (op.outputs.length > 1) decline("its weights are shuffled");
  const layer = layerOf(op, { bounds: boundsOf(op.description("activation")) });
  const depth = layer.weights.shape[1];
  return product(
    layer,
    matrices(axesOf([layer.input.data.count / depth, depth]), unitsFirst(layer.weights.shape)),
  );
};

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
