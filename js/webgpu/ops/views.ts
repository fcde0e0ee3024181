// Operators whose output is a walk over their input.
import { countOf } from "../../tensors/dtypes.js";
import type { Lower, Op } from "../graph/op.js";
import { OPTIONS } from "../graph/options.js";
import { computed, range, reshaped, resolveAxis, type Value } from "../graph/value.js";
import { type Axis, axesOf, broadcastAxes, merged, readAlong, stridesOf } from "../wgsl/walk.js";

function view(input: Value, walk: readonly Axis[], start = 0): Value {
  const shape = walk.map(({ extent }) => extent);
  const count = countOf(shape);
  const isInOrder = merged(walk).every(({ stride }) => stride === 1) && merged(walk).length <= 1;
  if (isInOrder && count === input.data.count) return reshaped(input, shape);
  return computed(
    { ...input, shape },
    {
      inputs: [input],
      inlines: count <= input.data.count ? [input] : [],
      width: 4,
      element: (shader, width) => `return ${readAlong(shader, input, walk, width, start)};`,
    },
  );
}

export function permute(input: Value, order: readonly number[]): Value {
  const axes = axesOf(input.shape);
  const walk = order.map((axis) => axes.at(axis)!);
  return {
    ...view(input, walk),
    permuted: { source: input, strides: walk.map(({ stride }) => stride) },
  };
}

export function box(input: Value, begin: readonly number[], size: readonly number[]): Value {
  const strides = stridesOf(input.shape);
  const start = begin.reduce((sum, index, axis) => sum + index * strides[axis], 0);
  return view(input, axesOf(size, strides), start);
}

export const reshape: Lower = (op) => reshaped(op.input(0), op.output.shape);
export const transpose: Lower = (op) => permute(op.input(0), op.ints(1));
export const slice: Lower = (op) => box(op.input(0), op.ints(1), op.output.shape);

export const broadcastTo: Lower = (op) =>
  view(op.input(0), broadcastAxes(axesOf(op.input(0).shape), op.output.shape));

export const tile: Lower = (op) => {
  const multiples = op.ints(1);
  const axes = axesOf(op.input(0).shape);
  return view(
    op.input(0),
    axes.flatMap((axis, index) => [{ extent: multiples[index], stride: 0 }, axis]),
  );
};

export const reverse: Lower = (op) => {
  const axes = axesOf(op.input(0).shape);
  let start = 0;
  for (const index of op.ints(1)) {
    const axis = axes.at(index)!;
    start += (axis.extent - 1) * axis.stride;
    axis.stride *= -1;
  }
  return view(op.input(0), axes, start);
};

/** Bit n of a mask is about entry n of begin, end and strides. The output's shape gives the ends. */
export const stridedSlice: Lower = (op) => {
  const masks = op.options(OPTIONS.stridedSlice);
  const [begin, steps] = [op.ints(1), op.ints(3)];
  const axes = axesOf(op.input(0).shape);
  const has = (mask: number, entry: number): boolean => ((mask >> entry) & 1) === 1;
  const named = range(begin.length).filter((entry) => !has(masks.ellipsis | masks.newAxis, entry));
  const unnamed = axes.length - named.length;
  const walk: Axis[] = [];
  let start = 0;
  begin.forEach((index, entry) => {
    if (has(masks.ellipsis, entry)) return walk.push(...axes.splice(0, unnamed));
    if (has(masks.newAxis, entry)) return walk.push({ extent: 1, stride: 0 });
    const { extent, stride } = axes.shift()!;
    const first = has(masks.begin, entry)
      ? steps[entry] > 0
        ? 0
        : extent - 1
      : resolveAxis(index, extent);
    start += Math.min(Math.max(first, 0), extent - 1) * stride;
    if (!has(masks.shrink, entry))
      walk.push({ extent: op.output.shape[walk.length], stride: stride * steps[entry] });
  });
  return view(op.input(0), [...walk, ...axes], start);
};

function cut(op: Op, input: Value, axis: number): Value[] {
  const outer = countOf(input.shape.slice(0, resolveAxis(axis, input.shape.length)));
  const rows = reshaped(input, [outer, input.data.count / outer]);
  let start = 0;
  return op.outputs.map(({ shape }) => {
    const length = countOf(shape) / outer;
    return box(rows, [0, (start += length) - length], [outer, length]);
  });
}

export const split: Lower = (op) => cut(op, op.input(1), op.ints(0)[0]);
export const splitV: Lower = (op) => cut(op, op.input(0), op.ints(2)[0]);
export const unpack: Lower = (op) => cut(op, op.input(0), op.options(OPTIONS.unpack).axis);

export const spaceToDepth: Lower = (op) => {
  const { block } = op.options(OPTIONS.spaceToDepth);
  const [images, rows, columns, channels] = op.input(0).shape;
  const shape = [(images * rows) / block, block, columns / block, block * channels];
  return permute(reshaped(op.input(0), shape), [0, 2, 1, 3]);
};

export const depthToSpace: Lower = (op) => {
  const { block } = op.options(OPTIONS.depthToSpace);
  const [images, rows, columns, channels] = op.input(0).shape;
  return permute(
    reshaped(op.input(0), [images * rows, columns, block, channels / block]),
    [0, 2, 1, 3],
  );
};
