// How far one tensor is from another, between stored values and not dequantised ones.
import type { Comparison, Model, Tensor, TensorInfo, Tolerance } from "../types.js";
import { ENCODINGS } from "./dtypes.js";
import { fromHalfBits } from "./half.js";

export interface Deviation {
  /** Of |a - b|. */
  maxAbs: number;
  /** Of |a - b| / max(|a|, |b|). */
  maxRel: number;
  /** Of the finite |a|. */
  largest: number;
}

const INFINITELY_FAR: Deviation = { maxAbs: Infinity, maxRel: Infinity, largest: 0 };

const sameText = (a: string | Uint8Array, b: string | Uint8Array): boolean =>
  typeof a === typeof b && String(a) === String(b);

/** NaN equals NaN. A NaN beside a number, other text or another shape is infinitely far. */
export function deviationOf(a: Tensor, b: Tensor): Deviation {
  if (String(a.shape) !== String(b.shape)) return INFINITELY_FAR;
  let [maxAbs, maxRel, largest] = [0, 0, 0];
  if (a.dtype === "string") {
    const isSame = a.data.every((text, i) => sameText(text, b.data[i] as typeof text));
    return isSame ? { maxAbs, maxRel, largest } : INFINITELY_FAR;
  }
  const fractionBits = ENCODINGS[a.dtype]?.fractionBits;
  // A bigint stays one until after the subtraction, since two may round to the same number.
  const valueAt = ({ data }: Tensor, i: number): number =>
    fractionBits ? fromHalfBits(data[i] as number, fractionBits) : (data[i] as number);
  const sizeOf = (value: number | bigint): number => Math.abs(Number(value));
  for (let i = 0; i < a.data.length; i++) {
    const x = valueAt(a, i);
    const y = valueAt(b, i);
    if (sizeOf(x) < Infinity) largest = Math.max(largest, sizeOf(x));
    if (x === y || Object.is(x, y)) continue;
    const gap = sizeOf(x - y);
    if (!Number.isFinite(gap)) return INFINITELY_FAR;
    maxAbs = Math.max(maxAbs, gap);
    maxRel = Math.max(maxRel, gap / Math.max(sizeOf(x), sizeOf(y)));
  }
  return { maxAbs, maxRel, largest };
}

export function departs(a: Tensor, b: Tensor, info: TensorInfo, tolerance: Tolerance): boolean {
  const { absolute = 1e-5, relative = 1e-3, steps = 3 } = tolerance;
  const { maxAbs, largest } = deviationOf(a, b);
  return /float|complex/.test(info.dtype)
    ? maxAbs > absolute + relative * largest
    : maxAbs > (info.quantization ? steps : 0);
}

/** The first node that writes one of these tensors, in a model loaded with `intermediates`. */
export function firstNodeOf(
  { outputs, placement }: Pick<Model, "outputs" | "placement">,
  indices: ReadonlySet<number>,
): Comparison["firstDeparture"] {
  const result = outputs.find(({ node, index }) => node !== undefined && indices.has(index));
  if (!result) return undefined;
  // The first subgraph's nodes come first.
  const { subgraph, node, op } = placement[result.node!];
  return { subgraph, node, op };
}
