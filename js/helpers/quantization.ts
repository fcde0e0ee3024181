// Between real numbers and a tensor's own values: real = scale * (value - zeroPoint).
import { invalidInput, kindOf } from "../errors.js";
import { countOf, type Encoding, ENCODINGS } from "../tensors/dtypes.js";
import { fromHalfBits } from "../tensors/half.js";
import { inferShape, toFeed } from "../tensors/input.js";
import { mismatch } from "../tensors/values.js";
import type { Tensor, TensorInfo, Values } from "../types.js";

type Quantization = NonNullable<TensorInfo["quantization"]>;

export function checkInfo(info: TensorInfo): void {
  if (typeof info?.name === "string" && Array.isArray(info.shape)) return;
  throw invalidInput(`info must be one of a model's inputs or outputs, not ${kindOf(info)}`);
}

function realEncoding({ dtype }: Pick<Tensor, "dtype">): Encoding {
  const encoding = ENCODINGS[dtype];
  if (encoding?.array && !encoding.parts) return encoding;
  throw invalidInput(`A tensor of real numbers is needed, not one of ${dtype}`);
}

/** Calls `visit` for each run of values that share a scale and a zero point. */
function forEachChannel(
  shape: readonly number[],
  count: number,
  quantization: Quantization | undefined,
  visit: (start: number, end: number, scale: number, zeroPoint: number) => void,
): void {
  const { scales = [1], zeroPoints = [0], axis = 0 } = quantization ?? {};
  if (scales.length === 1) return visit(0, count, scales[0], zeroPoints[0]);
  if (shape[axis] !== scales.length) {
    throw invalidInput(`${scales.length} scales do not fit axis ${axis} of [${String(shape)}]`);
  }
  const length = countOf(shape.slice(axis + 1));
  for (let run = 0; length > 0 && run * length < count; run++) {
    const channel = run % scales.length;
    const end = Math.min((run + 1) * length, count);
    visit(run * length, end, scales[channel], zeroPoints[channel]);
  }
}

/** Rounds half away from zero and clamps, as TensorFlow Lite does. */
function toIntegers(values: ArrayLike<number>, info: TensorInfo): Values {
  const { array, range } = ENCODINGS[info.dtype] as Required<Encoding>;
  const { length } = values;
  const integers = new array(length);
  const isBig = array.BYTES_PER_ELEMENT === 8;
  // For 64 bits, 1 is too small a step below the range's end.
  const [least, most] = [range[0], range[1] - Math.max(1, range[1] * 2 ** -53)];
  const { quantization } = info;
  forEachChannel(inferShape(info, length), length, quantization, (start, end, scale, zeroPoint) => {
    for (let i = start; i < end; i++) {
      const value = values[i];
      if (typeof value !== "number" || Number.isNaN(value)) {
        throw mismatch(info, `element ${i} of ${length} is not a number`);
      }
      // Where the scale is 0, so is every real number.
      const steps = quantization ? Math.fround(value / scale) || 0 : value;
      const held = Math.min(Math.max(steps, least - zeroPoint), most - zeroPoint);
      // Math.round would take a half upwards, and a branch on the sign is hard to predict.
      const stored = Math.trunc(2 * held) - Math.trunc(held) + zeroPoint;
      integers[i] = isBig ? BigInt(stored) : stored;
    }
  });
  return integers;
}

/** A large picture has more values than an Array can hold. */
function toFloats(values: ArrayLike<number>, { dtype }: TensorInfo): Values {
  if (kindOf(values) !== "Float32Array") return Array.from(values);
  return dtype === "float64" ? new Float64Array(values) : new Float32Array(values);
}

/** Makes a tensor for the input `info` from real numbers. It need not be a quantised one. */
export function quantize(values: ArrayLike<number>, info: TensorInfo): Tensor {
  checkInfo(info);
  if (typeof values !== "object" || typeof values?.length !== "number") {
    throw mismatch(info, `was given ${kindOf(values)}, not an array of numbers`);
  }
  const encoded = (realEncoding(info).range ? toIntegers : toFloats)(values, info);
  const { shape, data } = toFeed(encoded, info, false);
  return { dtype: info.dtype, shape: [...shape], data } as Tensor;
}

/** As `quantize`, for values that a helper has made, and so may give away. */
export function tensorOf(data: Float32Array, shape: number[], info: TensorInfo): Tensor {
  return info.dtype === "float32"
    ? { dtype: info.dtype, shape, data }
    : quantize(data, { ...info, shape, unknownRank: undefined });
}

/** The real numbers that a tensor stands for, written to an array that `create` makes. */
export function realsOf<T extends Float32Array | Float64Array>(
  tensor: Tensor,
  info: TensorInfo | undefined,
  create: new (length: number) => T,
): T {
  if (typeof tensor?.data?.length !== "number" || !Array.isArray(tensor.shape)) {
    throw invalidInput(`A tensor is needed, such as one of a run's outputs, not ${kindOf(tensor)}`);
  }
  const { fractionBits } = realEncoding(tensor);
  if (info && info.dtype !== tensor.dtype) throw mismatch(info, `the tensor is ${tensor.dtype}`);
  const data = tensor.data as ArrayLike<number>;
  const reals = new create(data.length);
  forEachChannel(tensor.shape, data.length, info?.quantization, (start, end, scale, zeroPoint) => {
    for (let i = start; i < end; i++) {
      const value = fractionBits ? fromHalfBits(data[i], fractionBits) : Number(data[i]);
      reals[i] = scale * (value - zeroPoint);
    }
  });
  return reals;
}

/** The real numbers that a tensor stands for. It need not be quantised. */
export function dequantize(tensor: Tensor, info: TensorInfo): Float32Array {
  checkInfo(info);
  return realsOf(tensor, info, Float32Array);
}
