// Scalar expressions between stored values and the numbers that they stand for.
import { ENCODINGS } from "../../tensors/dtypes.js";
import { decline, isScaled, type Shader, type Spec } from "../graph/value.js";

/** The bounds of a fused activation. */
export type Bounds = readonly [low: number, high: number];

export const UNBOUNDED: Bounds = [-Infinity, Infinity];

export interface Activation {
  isClamp: boolean;
  bounds: Bounds;
}

export const boundsOf = ({ isClamp, bounds }: Activation): Bounds =>
  isClamp ? bounds : decline("its fused activation is no clamp");

export const scaleOf = (spec: Spec): number => spec.quantization?.scales[0] ?? 1;
export const zeroPointOf = (spec: Spec): number => spec.quantization?.zeroPoints[0] ?? 0;
export const isPerTensor = (spec: Spec): boolean => (spec.quantization?.scales.length ?? 1) === 1;

/** Of the type's stored values, as far as an i32 holds them. */
export function limitsOf({ dtype }: Spec): Bounds {
  const [least, past] = ENCODINGS[dtype === "int64" ? "int32" : dtype]!.range!;
  return [least, past - 1];
}

export function clamped(shader: Shader, x: string, [low, high]: Bounds): string {
  return low === -Infinity ? x : `bound(${x}, ${shader.float(low)}, ${shader.float(high)})`;
}

export function toReal(shader: Shader, stored: string, spec: Spec): string {
  if (!isScaled(spec)) return stored;
  return `(f32(${stored} - ${shader.int(zeroPointOf(spec))}) * ${shader.float(scaleOf(spec))})`;
}

/** `steps` is a real number over the scale. Halves round away from zero, and NaN is the zero point. */
export function fromSteps(shader: Shader, steps: string, spec: Spec, bounds = UNBOUNDED): string {
  const zeroPoint = zeroPointOf(spec);
  const [least, greatest] = limitsOf(spec).map((limit) => limit - zeroPoint);
  const [low, high] = bounds.map((bound) => {
    const whole = Math.sign(bound) * Math.round(Math.abs(bound) / scaleOf(spec));
    return shader.int(Math.min(Math.max(whole, least), greatest));
  });
  return `(saturated(roundAway(${steps}), ${low}, ${high}) + ${shader.int(zeroPoint)})`;
}

export function fromReal(shader: Shader, real: string, spec: Spec): string {
  if (!isScaled(spec)) return real;
  return fromSteps(shader, `divide(${real}, ${shader.float(scaleOf(spec))})`, spec);
}

/** Integers wrap to their type. */
export function wrapped(x: string, { dtype }: Spec): string {
  if (dtype === "bool") return `i32((${x}) != 0)`;
  if (dtype === "uint8") return `((${x}) & 255)`;
  if (dtype !== "int8" && dtype !== "int16") return x;
  return `extractBits(${x}, 0, ${dtype === "int8" ? 8 : 16})`;
}
