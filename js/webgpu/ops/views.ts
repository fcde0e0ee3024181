// Operators whose output is a walk over their input.
import { countOf } from "../../tensors/dtypes.js";
import type { Lower, Op } from "../graph/op.js";
import { computed, isMap, reshaped, type Value, type View } from "../graph/value.js";
import { axesOf, merged, readAlong, stridesOf } from "../wgsl/walk.js";

const isInOrder = ({ axes }: View): boolean =>
  merged(axes).every(({ stride }, axis) => axis === 0 && stride === 1);

export function viewOf(input: Value, view: View): Value {
  const { axes, start } = view;
  const shape = axes.map(({ extent }) => extent);
  const count = countOf(shape);
  if (isInOrder(view) && count === input.data.count) return reshaped(input, shape);
  return computed(
    { ...input, shape },
    {
      inputs: [input],
      inlines: count <= input.data.count ? [input] : [],
      width: 4,
      view,
      element: (shader, width) => `return ${readAlong(shader, input, axes, width, start)};`,
    },
  );
}

/** What a value is a run of neighbours in, and from where, so that it need not be copied out. */
export function sliceOf(value: Value): [whole: Value, start: number] {
  const { step } = value.data;
  const view = step && isMap(step) ? step.view : undefined;
  return view && isInOrder(view) ? [step!.inputs[0], view.start] : [value, 0];
}

export function permute(input: Value, order: readonly number[]): Value {
  const axes = axesOf(input.shape);
  return viewOf(input, { axes: order.map((axis) => axes.at(axis)!), start: 0 });
}

export function box(input: Value, begin: readonly number[], size: readonly number[]): Value {
  const strides = stridesOf(input.shape);
  const start = begin.reduce((sum, index, axis) => sum + index * strides[axis], 0);
  return viewOf(input, { axes: axesOf(size, strides), start });
}

export const view: Lower = (op) => viewOf(op.input(0), op.description("view"));

function cut(op: Op, input: Value): Value[] {
  const { outer } = op.description("alongAxis");
  const rows = reshaped(input, [outer, input.data.count / outer]);
  let start = 0;
  return op.outputs.map(({ shape }) => {
    const length = countOf(shape) / outer;
    return box(rows, [0, (start += length) - length], [outer, length]);
  });
}

export const cutFirstInput: Lower = (op) => cut(op, op.input(0));
export const cutSecondInput: Lower = (op) => cut(op, op.input(1));
