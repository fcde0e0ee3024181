// From the interpreter's constant tensors to values, which stay as narrow as the file has them.
import { countOf, ENCODINGS } from "../../tensors/dtypes.js";
import { unpackBits } from "../../tensors/packing.js";
import type { DType } from "../../types.js";
import type { TensorRecord } from "../bridge.js";
import { constant, decline, isScaled, type Value, valueOf } from "./value.js";

/** int4 and int2 count as int8, and only int4 stays packed. */
function storedValue(tensor: TensorRecord): Value {
  const { key, bytes } = tensor;
  const [encoding, count] = [ENCODINGS[tensor.dtype], countOf(tensor.shape)];
  if (tensor.dtype !== "int4" && tensor.dtype !== "int2") {
    return constant(tensor, key, () => new encoding!.array(bytes().buffer, 0, count));
  }
  const spec = { ...tensor, dtype: "int8" as const };
  if (tensor.dtype === "int2" || count % 4 !== 0) {
    const unpack = (): Int8Array =>
      unpackBits(bytes(), encoding!.packedBits!, new Int8Array(count));
    return constant(spec, key, unpack);
  }
  const value = constant(spec, key, bytes);
  value.data.format = "i4";
  return value;
}

/** Whole quads of a row share a scale, and the scales are floats in the order of their blocks. */
function hasSimpleBlocks({ dtype, shape, blocks }: TensorRecord): boolean {
  const { size, scales } = blocks!;
  return (
    ["int8", "int4", "int2"].includes(dtype) &&
    size > 0 &&
    size % 4 === 0 &&
    shape[1] % size === 0 &&
    ["float16", "float32"].includes(scales.dtype) &&
    countOf(scales.shape) === countOf(shape) / size
  );
}

export function constantOf(tensor: TensorRecord): Value {
  const { blocks, narrow } = tensor;
  const value = storedValue(tensor);
  if (blocks) {
    if (!hasSimpleBlocks(tensor)) decline("its blocks have zero points, or do not divide its rows");
    const scales = storedValue(blocks.scales);
    return { ...value, quantization: undefined, blocks: { size: blocks.size, scales } };
  }
  if (!narrow || tensor.dtype !== "float32") return value;
  if (narrow.dtype === "float16" && !narrow.blocks)
    return valueOf(tensor, storedValue(narrow).data);
  const isKept = narrow.blocks
    ? hasSimpleBlocks(narrow)
    : narrow.dtype === "int4" || isScaled(narrow);
  return isKept ? { ...value, dequantized: constantOf(narrow) } : value;
}

export const zeros = (dtype: DType, count: number): Value =>
  constant({ dtype, shape: [count] }, `${count} zeros`, () => new ENCODINGS[dtype]!.array(count));

/** The rows of constant matrices, or the elements of vectors, one after another. */
export function stacked(parts: readonly Value[]): Value {
  const [first] = parts;
  const shape = [parts.reduce((sum, { shape }) => sum + shape[0], 0), ...first.shape.slice(1)];
  const keys = parts.map(({ data }) => data.constant!.key);
  const value = constant({ ...first, shape }, keys.every(Boolean) ? keys.join() : undefined, () => {
    const arrays = parts.map(({ data }) => data.constant!.elements() as Uint8Array);
    const length = arrays.reduce((sum, array) => sum + array.length, 0);
    const all = new (arrays[0].constructor as Uint8ArrayConstructor)(length);
    arrays.reduce((offset, array) => (all.set(array, offset), offset + array.length), 0);
    return all;
  });
  value.data.format = first.data.format;
  if (first.blocks) {
    const flat = ({ blocks }: Value): Value => {
      return { ...blocks!.scales, shape: [blocks!.scales.data.count] };
    };
    value.blocks = { size: first.blocks.size, scales: stacked(parts.map(flat)) };
  }
  if (first.quantization) {
    const scales = parts.flatMap(({ shape, quantization }) => {
      const own = quantization!.scales;
      return own.length > 1 ? own : Array<number>(shape[0]).fill(own[0]);
    });
    value.quantization = { scales, zeroPoints: first.quantization.zeroPoints, axis: 0 };
  }
  return value;
}
