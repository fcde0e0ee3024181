import type { Value } from "../graph/value.js";

/** Along one axis, tap t of output o reads input o * stride - before + t * dilation. */
export interface Window {
  input: number;
  output: number;
  taps: number;
  stride: number;
  dilation: number;
  before: number;
}

/** The options of a convolution or a pool. `padding` is a schema.Padding. */
export interface Sliding {
  padding: number;
  strideD?: number;
  strideH: number;
  strideW: number;
  dilationD?: number;
  dilationH?: number;
  dilationW?: number;
}

const SAME = 0;

/** `from` and `to` are shapes with a batch and channels. */
export function windowsOf(
  options: Sliding,
  size: readonly number[],
  from: readonly number[],
  to: readonly number[],
): Window[] {
  const strides = [options.strideD!, options.strideH, options.strideW].slice(-size.length);
  const dilations = [options.dilationD, options.dilationH, options.dilationW].slice(-size.length);
  return size.map((taps, axis) => {
    const [input, stride, dilation] = [from[axis + 1], strides[axis], dilations[axis] ?? 1];
    const reach = (Math.ceil(input / stride) - 1) * stride + (taps - 1) * dilation + 1;
    const before = options.padding === SAME ? Math.max(reach - input, 0) >> 1 : 0;
    return { input, output: to[axis + 1], taps, stride, dilation, before };
  });
}

export const overhangs = ({ input, output, taps, stride, dilation, before }: Window): boolean =>
  before > 0 || (output - 1) * stride + (taps - 1) * dilation >= input;

/** Reads through a PAD with zeros, by taking it for the layer's own padding. */
export function unpadded(input: Value, windows: readonly Window[]): [Value, readonly Window[]] {
  if (!input.padded) return [input, windows];
  const { source, before } = input.padded;
  if (source.shape[0] !== input.shape[0] || source.shape.at(-1) !== input.shape.at(-1)) {
    return [input, windows];
  }
  const shifted = windows.map((window, axis) => ({
    ...window,
    input: source.shape[axis + 1],
    before: window.before + before[axis + 1],
  }));
  return [{ ...source, quantization: input.quantization }, shifted];
}
