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

export const overhangs = ({ input, output, taps, stride, dilation, before }: Window): boolean =>
  before > 0 || (output - 1) * stride + (taps - 1) * dilation >= input;

/** Takes a PAD with zeros for the layer's own padding. The optimiser does so only for images. */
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
