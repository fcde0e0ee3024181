import { toHalfBits } from "../tensors/half.js";

export const GREATEST_HALF = 65504;
export const HALF_FRACTION_BITS = 10;

export const fitHalves = (values: Float32Array): boolean =>
  values.every((value) => Math.abs(value) <= GREATEST_HALF);

export function toHalves(values: Float32Array): Uint16Array {
  const halves = new Uint16Array(values.length);
  for (let i = 0; i < values.length; i++) halves[i] = toHalfBits(values[i], HALF_FRACTION_BITS);
  return halves;
}
