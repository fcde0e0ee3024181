import { createHash } from "node:crypto";
import { quote } from "../errors.js";
import { countOf, ENCODINGS } from "../tensors/dtypes.js";
import type { Shaped, TensorInfo } from "../types.js";
import { fromJsonValues } from "./json.js";
import { checkLimit, MAX_ARRAY_VALUES } from "./limits.js";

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
  checkLimit(count, MAX_ARRAY_VALUES, `random values for ${quote(info.name)}`);
  const noise = createHash("shake128", { outputLength: 4 * count })
    .update(`${seed} ${info.index}`)
    .digest();
  const makeValue = valueMaker(info);
  const values = Array.from({ length: count }, (_, i) =>
    makeValue(noise.readUInt32LE(4 * i) / 2 ** 32),
  );
  return { shape, data: fromJsonValues(values, info) };
}
