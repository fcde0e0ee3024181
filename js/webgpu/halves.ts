import { toHalfBits } from "../tensors/half.js";

export const GREATEST_HALF = 65504;

export function fromHalfBits(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const special = fraction === 0 ? Infinity : NaN;
  const size = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return (bits & 0x8000 ? -1 : 1) * (exponent === 31 ? special : size);
}

export const fitHalves = (values: Float32Array): boolean =>
  values.every((value) => Math.abs(value) <= GREATEST_HALF);

export function toHalves(values: Float32Array): Uint16Array {
  const halves = new Uint16Array(values.length);
  for (let i = 0; i < values.length; i++) halves[i] = toHalfBits(values[i], 10);
  return halves;
}
