// Operators that change a tensor's type or scale, or choose between two tensors.
import type { Lower, Op } from "../graph/op.js";
import {
  constant,
  decline,
  isReal,
  isScaled,
  range,
  reshaped,
  scalarOf,
  type Spec,
  type Value,
} from "../graph/value.js";
import { elementwise } from "../kernels/elementwise.js";
import {
  fromReal,
  isPerTensor,
  limitsOf,
  scaleOf,
  toReal,
  wrapped,
  zeroPointOf,
} from "../wgsl/numbers.js";

export const floatsLike = ({ shape }: Spec): Spec => ({ dtype: "float32", shape });

/** A tensor's scales and zero points, shaped to broadcast against it. */
export function scalesOf({ quantization, shape }: Spec): [scales: Value, zeroPoints: Value] {
  const { scales, zeroPoints, axis } = quantization!;
  const along = shape.map((extent, index) => (index === axis && scales.length > 1 ? extent : 1));
  return [
    constant({ dtype: "float32", shape: along }, undefined, () => Float32Array.from(scales)),
    constant({ dtype: "int32", shape: along }, undefined, () => Int32Array.from(zeroPoints)),
  ];
}

export function dequantized(stored: Value, scales: readonly Value[]): Value {
  return elementwise(floatsLike(stored), [stored, ...scales], () => "return f32(a - c) * b;");
}

/** The same real numbers as float32. */
export function realsOf(value: Value): Value {
  if (value.dtype === "float32") return value;
  if (isScaled(value) && !isPerTensor(value)) return dequantized(value, scalesOf(value));
  return elementwise(
    floatsLike(value),
    [value],
    (shader) => `return ${toReal(shader, "a", value)};`,
  );
}

/** float32 as the type and scale of `spec`. */
export function storedAs(spec: Spec, reals: Value): Value {
  if (spec.dtype === "float32") return reals;
  if (!isPerTensor(spec)) decline("its output has a scale for each channel");
  return elementwise(
    { ...spec, shape: reals.shape },
    [reals],
    (shader) => `return ${fromReal(shader, "a", spec)};`,
  );
}

export function rescaled(value: Value, spec: Spec): Value {
  const differs = scaleOf(value) !== scaleOf(spec) || zeroPointOf(value) !== zeroPointOf(spec);
  const hasOneScale = (it: Spec): boolean => isScaled(it) && isPerTensor(it);
  return differs && hasOneScale(value) && hasOneScale(spec)
    ? storedAs(spec, realsOf(value))
    : value;
}

export const requantize: Lower = (op) => {
  const input = op.input(0);
  if (!isReal(input) || !isReal(op.output)) decline("a float32 is too short for its 32-bit values");
  return storedAs(op.output, realsOf(input));
};

/** Converts stored values, whatever their scales. */
export const cast: Lower = (op) => {
  const [input, { output }] = [op.input(0), op];
  const formula = (): string => {
    if (output.dtype === "float16") return "return unpack2x16float(halfBits(f32(a))).x;";
    if (output.dtype === "float32") return "return f32(a);";
    if (scalarOf(input) === "i32") return `return ${wrapped("a", output)};`;
    if (output.dtype === "bool") return "return i32(a != 0 || isNan(a));";
    const check = output.dtype === "int64" ? "if (abs(a) >= 2147483648.0) { fault(); }" : "";
    return `${check} return saturated(a, ${limitsOf(output).join(", ")});`;
  };
  return elementwise(output, [input], formula, { rounds: true });
};

function choose(op: Op, condition: Value): Value {
  const choices = [1, 2].map((index) => rescaled(op.input(index), op.output));
  return elementwise(op.output, [condition, ...choices], () => "return select(c, b, a != 0);");
}

export const selectV2: Lower = (op) => choose(op, op.input(0));

/** A condition of rank 1 goes with the first axis, and not with the last. */
export const select: Lower = (op) => {
  const condition = op.input(0);
  const { shape } = condition;
  const byRows = range(Math.max(op.input(1).shape.length, 1)).map((axis) => shape[axis] ?? 1);
  return choose(op, shape.length === 1 ? reshaped(condition, byRows) : condition);
};
