const double = /* @__PURE__ */ new DataView(new ArrayBuffer(8));
const DOUBLE_BIAS = 1023;

/** By a double's bits, since `**` and `Math.log2` would take most of a conversion's time. */
function powerOfTwo(exponent: number): number {
  double.setUint32(0, (exponent + DOUBLE_BIAS) << 20);
  double.setUint32(4, 0);
  return double.getFloat64(0);
}

function exponentOf(size: number): number {
  double.setFloat64(0, size);
  return (double.getUint32(0) >> 20) - DOUBLE_BIAS;
}

/** The bits of the nearest float16 (10 fraction bits) or bfloat16 (7), with ties to even. */
export function toHalfBits(value: number, fractionBits: number): number {
  const one = 1 << fractionBits;
  const infinity = 0x8000 - one;
  if (Number.isNaN(value)) return infinity | (one >> 1);
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const size = Math.abs(value);
  if (size === Infinity) return sign | infinity;

  const leastExponent = 2 - (0x4000 >> fractionBits);
  const exponent = Math.max(exponentOf(size), leastExponent);
  const steps = size * powerOfTwo(fractionBits - exponent);
  // Adding 2^52 leaves no room for a fraction, so the sum is rounded to even.
  const rounded = steps + 2 ** 52 - 2 ** 52;
  return sign | Math.min((exponent - leastExponent) * one + rounded, infinity);
}

export function fromHalfBits(bits: number, fractionBits: number): number {
  const one = 1 << fractionBits;
  const biased = (bits & 0x7fff) >> fractionBits;
  const fraction = bits & (one - 1);
  const sign = bits & 0x8000 ? -1 : 1;
  if (biased === 0x7fff >> fractionBits) return fraction ? NaN : sign * Infinity;
  const exponent = Math.max(biased, 1) - (0x3fff >> fractionBits);
  return sign * (biased ? one + fraction : fraction) * powerOfTwo(exponent - fractionBits);
}
