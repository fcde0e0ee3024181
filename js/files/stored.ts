// Fits the array of a .npy or JSON file to one of a model's tensors.
import { quantize, realsOf } from "../helpers/quantization.js";
import { ENCODINGS } from "../tensors/dtypes.js";
import { toFeed } from "../tensors/input.js";
import { convert, mismatch } from "../tensors/values.js";
import type { DType, Shaped, Tensor, TensorInfo, Values } from "../types.js";

export interface StoredArray {
  /** JSON has none. */
  dtype?: DType;
  shape: readonly number[];
  /** Row-major. A complex number is two of them. */
  values: Values;
  /** Whether any value is written as a float, even a whole one. */
  hasFloats: boolean;
}

export type ValueKind = "real" | "stored" | undefined;

const withoutOnes = (shape: readonly number[]): string => String(shape.filter((dim) => dim !== 1));

/**
 * A file may be flat, or leave out dimensions of 1, such as the batch. Any other difference stays,
 * to be refused: the same values in another layout would give a wrong answer.
 */
function shapeFor(shape: readonly number[], info: TensorInfo): readonly number[] | undefined {
  const missing = info.shape.length - shape.length;
  if (missing === 0 || info.unknownRank) return shape;
  if (shape.length <= 1) return undefined;
  const ones = Array<number>(Math.max(missing, 0)).fill(1);
  const withBatch = [...ones, ...shape];
  const withChannel = [...ones.slice(1), ...shape, 1];
  const candidates = missing > 0 ? [withBatch, withChannel] : [];
  const padded = candidates.find((candidate) =>
    info.shape.every((dim, axis) => dim === -1 || dim === candidate[axis]),
  );
  return padded ?? (withoutOnes(shape) === withoutOnes(info.shape) ? info.shape : shape);
}

/** Refuses numbers that could be meant in two ways, unless `--values` says which. */
function checkMeaning({ dtype, hasFloats }: StoredArray, info: TensorInfo): void {
  if (isQuantized(info) && hasFloats) {
    throw mismatch(
      info,
      'it is quantised and the file has floats: say values: "real" to quantise them, or ' +
        'values: "stored" if they are the tensor\'s own integers',
    );
  }
  if (dtype === "uint8" && info.dtype.includes("float")) {
    throw mismatch(
      info,
      'the file is uint8, as raw pixels are: normalise them, or say values: "real" to use them ' +
        "as they are",
    );
  }
}

export const isQuantized = (info: TensorInfo): boolean =>
  info.quantization !== undefined && ENCODINGS[info.dtype]?.range !== undefined;

/** Plain numbers, from an array that holds halves as bits, or bigints. */
function numbersOf({ dtype, shape, values: data }: StoredArray): ArrayLike<number> {
  const tensor = { dtype, shape, data } as Tensor;
  if (dtype === "float16") return realsOf(tensor, undefined, Float32Array);
  return dtype?.endsWith("int64") ? realsOf(tensor, undefined, Float64Array) : (data as number[]);
}

/** Values of another type must fit the input's, as NumPy's default of int64 mostly fits int32. */
function valuesFor(array: StoredArray, info: TensorInfo): Values {
  const encoding = ENCODINGS[info.dtype];
  if (!array.dtype || array.dtype === info.dtype || !encoding) return array.values;
  const values =
    array.dtype === "float16" ? numbersOf(array) : (array.values as ArrayLike<unknown>);
  return convert(values, info, encoding);
}

export function fitArray(array: StoredArray, info: TensorInfo, kind: ValueKind): Required<Shaped> {
  const isComplex = info.dtype.startsWith("complex");
  if (array.dtype && array.dtype.startsWith("complex") !== isComplex) {
    throw mismatch(info, `the file is ${array.dtype}`);
  }
  if (!kind) checkMeaning(array, info);
  const hasPairs = isComplex && !array.dtype && array.shape.length > 1 && array.shape.at(-1) === 2;
  const given = hasPairs ? array.shape.slice(0, -1) : array.shape;
  const shape = shapeFor(given, info);
  const { dtype } = info;
  if (kind === "real" && isQuantized(info)) {
    return quantize(numbersOf(array), {
      ...info,
      shape: shape ?? info.shape,
      unknownRank: undefined,
    });
  }
  return { dtype, ...toFeed({ data: valuesFor(array, info), shape }, info, true) };
}
