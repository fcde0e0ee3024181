import { createHash } from "node:crypto";
import { FlatrunError } from "../errors.js";
import { countOf, ENCODINGS } from "../tensors/dtypes.js";
import { mismatch } from "../tensors/values.js";
import type { Shaped, TensorInfo } from "../types.js";
import { fromJsonValues } from "./json.js";

const MAX_VALUES = 2 ** 26;

/** Turns a number from 0 to 1 into a value for this input. */
function valueMaker({ dtype, quantization }: TensorInfo): (unit: number) => unknown {
  const range = ENCODINGS[dtype]?.range;
  if (dtype === "string") return (unit) => unit.toString(36).slice(2);
  if (dtype === "bool") return (unit) => unit < 0.5;
  if (!range) return (unit) => 2 * unit - 1;
  // Wide integers tend to be indices, and a small one is more likely to be in range.
  const [least, end] = quantization || range[1] <= 256 ? range : [0, 2];
  return (unit) => least + Math.floor(unit * (end - least));
}

/** The same seed gives the same values on any machine. */
export function randomInput(info: TensorInfo, seed: number, dynamicSize: number): Shaped {
  const isBatch = (axis: number): boolean => axis === 0 && info.shape.length > 1;
  const shape = info.shape.map((dim, axis) => (dim >= 0 ? dim : isBatch(axis) ? 1 : dynamicSize));
  const count = countOf(shape) * (ENCODINGS[info.dtype]?.parts ?? 1);
  if (count > MAX_VALUES) {
    throw new FlatrunError(
      "limit",
      mismatch(info, `a random input has at most ${MAX_VALUES} values`).message,
    );
  }
  const noise = createHash("shake128", { outputLength: 4 * count })
    .update(`${seed} ${info.index}`)
    .digest();
  const makeValue = valueMaker(info);
  const values = Array.from({ length: count }, (_, i) =>
    makeValue(noise.readUInt32LE(4 * i) / 2 ** 32),
  );
  return { shape, data: fromJsonValues(values, info) };
}
