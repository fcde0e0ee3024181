// Convolutions and matrix products.
import { countOf } from "../../tensors/dtypes.js";
import { limit } from "../graph/limits.js";
import type { Lower, Op } from "../graph/op.js";
import { OPTIONS } from "../graph/options.js";
import { decline, type Value } from "../graph/value.js";
import { depthwise, MAX_DEPTHWISE_COLUMNS } from "../kernels/depthwise.js";
import { checkedLayer, type Layer } from "../kernels/layer.js";
import {
  convolution,
  matrices,
  transposedConvolution,
  type WeightLayout,
} from "../kernels/product/geometry.js";
import { product } from "../kernels/product/product.js";
import { overhangs, type Sliding, unpadded, type Window, windowsOf } from "../kernels/window.js";
import { boundsOf } from "../wgsl/numbers.js";
import { type Axis, axesOf, broadcastAxes } from "../wgsl/walk.js";

const ONE: Axis = { extent: 1, stride: 0 };

/** `operands`: where the input, the weights and the bias are among the node's inputs. */
function layerOf(op: Op, activation: number, unitAxis: number, operands = [0, 1, 2]): Layer {
  const [input, weights, bias] = [
    op.input(operands[0]),
    op.input(operands[1]),
    op.optionalInput(operands[2]),
  ];
  const { output, allowsHalves } = op;
  return checkedLayer(
    { input, weights, bias, output, bounds: boundsOf(activation), allowsHalves },
    unitAxis,
  );
}

function slide(
  layer: Layer,
  options: Sliding,
  taps: readonly number[],
): [Layer, readonly Window[]] {
  const [input, windows] = unpadded(
    layer.input,
    windowsOf(options, taps, layer.input.shape, layer.output.shape),
  );
  return [{ ...layer, input }, windows];
}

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
  const options = op.options(OPTIONS.conv2d);
  const { shape } = op.input(1);
  const [layer, windows] = slide(layerOf(op, options.activation, 0), options, shape.slice(1, 3));
  return convolve(layer, windows, unitsFirst(shape, layer.input.shape[3] / shape[3]));
};

export const depthwiseConv2d: Lower = (op) => {
  const options = op.options(OPTIONS.depthwise);
  const [, height, width, units] = op.input(1).shape;
  const [layer, windows] = slide(layerOf(op, options.activation, 3), options, [height, width]);
  limit("terms in a layer's sums", height * width);
  if (width <= MAX_DEPTHWISE_COLUMNS) return depthwise(layer, windows);
  return convolve(layer, windows, unitsLast([height, width], 1, units, layer.input.shape[3]));
};

export const conv3d: Lower = (op) => {
  const options = op.options(OPTIONS.conv3d);
  const { shape } = op.input(1);
  const [taps, depth, units] = [shape.slice(0, 3), shape[3], shape[4]];
  const [layer, windows] = slide(layerOf(op, options.activation, 4), options, taps);
  return convolve(layer, windows, unitsLast(taps, depth, units, layer.input.shape[4] / depth));
};

const TRANSPOSED_OPERANDS = [2, 1, 3];

export const transposeConv: Lower = (op) => {
  const options = op.options(OPTIONS.transposeConv);
  const layer = layerOf(op, options.activation, 0, TRANSPOSED_OPERANDS);
  const { input, weights, output } = layer;
  const windows = windowsOf(options, weights.shape.slice(1, 3), output.shape, input.shape);
  return product(layer, transposedConvolution(input.shape[0], windows, unitsFirst(weights.shape)));
};

export const conv3dTranspose: Lower = (op) => {
  const options = op.options(OPTIONS.conv3d);
  const layer = layerOf(op, options.activation, 3, TRANSPOSED_OPERANDS);
  const { input, weights, output } = layer;
  const size = weights.shape.slice(0, 3);
  const [taps, columns, depth] = axesOf([countOf(size), ...weights.shape.slice(3)]);
  const windows = windowsOf(options, size, output.shape, input.shape);
  return product(layer, transposedConvolution(input.shape[0], windows, { taps, depth, columns }));
};

/** MediaPipe's. Its options are a padding and the two strides, and the shapes show what it cuts. */
export const convolution2dTransposeBias: Lower = (op) => {
  const layer = layerOf(op, 0, 0);
  const { input, weights, output } = layer;
  const windows = [1, 2].map((axis): Window => {
    const [taps, stride] = [weights.shape[axis], op.customWord(3 - axis)];
    const cut = stride * (input.shape[axis] - 1) + taps - output.shape[axis];
    return {
      input: output.shape[axis],
      output: input.shape[axis],
      taps,
      stride,
      dilation: 1,
      before: cut >> 1,
    };
  });
  return product(layer, transposedConvolution(input.shape[0], windows, unitsFirst(weights.shape)));
};

export const fullyConnected: Lower = (op) => {
  const { activation, weightsFormat } = op.options(OPTIONS.fullyConnected);
  if (weightsFormat !== 0) decline("its weights are shuffled");
  const layer = layerOf(op, activation, 0);
  const depth = layer.weights.shape[1];
  return product(
    layer,
    matrices(axesOf([layer.input.data.count / depth, depth]), unitsFirst(layer.weights.shape)),
  );
};

/** Reads through a TRANSPOSE, and swaps the last two axes if asked. */
function stridedOperand(value: Value, swaps: boolean): [Value, Axis[]] {
  const { source, strides } = value.permuted ?? { source: value, strides: undefined };
  const axes = axesOf(value.shape, strides && [...strides]);
  if (swaps) axes.push(...axes.splice(-2, 1));
  return [{ ...value, data: source.data }, axes];
}

export const batchMatMul: Lower = (op) => {
  const { adjX, adjY } = op.options(OPTIONS.batchMatMul);
  const layer = layerOf(op, 0, op.input(1).shape.length - (adjY ? 2 : 1));
  const [input, left] = stridedOperand(layer.input, adjX !== 0);
  const [weights, right] = stridedOperand(layer.weights, adjY !== 0);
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
