// Constant weights, rearranged once so that neighbouring threads load neighbouring words. A word
// holds consecutive k of one column, and words are ordered [matrix, tap, k, column].
import { unpackBits } from "../../../tensors/packing.js";
import { type Axis, constant, divideUp, type Value } from "../../graph/value.js";
import { fitHalves, toHalves } from "../../halves.js";
import { zeroPointOf } from "../../wgsl/numbers.js";
import { axesOf, isAligned, stridesOf } from "../../wgsl/walk.js";
import type { Layer } from "../layer.js";
import { extentOf, type WeightLayout } from "./geometry.js";

export interface PackedWeights {
  words: Value;
  /** Of a weight. A word is a float, two halves, four signed bytes, or four int4 in 16 bits. */
  bits: 4 | 8 | 16 | 32;
  /** For weights in blocks: the scales, as [block, column]. */
  blockScales: Value | undefined;
  /** The walk from a batch to the number of its matrix. */
  matrices: Axis[];
  /** For each matrix and column, the sum of its packed bytes. */
  columnSums(): Int32Array;
}

type Elements = Float32Array | Int32Array | Uint16Array | Int8Array;

/** uint8 is shifted to int8, which is all that a packed dot product takes. */
export const signShift = (value: Value): number => (value.dtype === "uint8" ? 128 : 0);

function offsetsOf(axes: readonly Axis[]): number[] {
  return axes.reduce(
    (outer, { extent, stride }) =>
      outer.flatMap((at) => Array.from({ length: extent }, (_, i) => at + i * stride)),
    [0],
  );
}

/** Copies a matrix in `source` to the rows of `target` that begin at `rowAt(k)`, less `shift`. */
function copyMatrix(
  source: Elements,
  start: number,
  [depth, columns]: readonly Axis[],
  target: Elements,
  {
    rowAt,
    spacing = 1,
    shift = 0,
  }: { rowAt: (k: number) => number; spacing?: number; shift?: number },
): void {
  // Sixteen columns at a time, so that both arrays stay in the cache.
  for (let first = 0; first < columns.extent; first += 16) {
    const end = Math.min(first + 16, columns.extent);
    for (let k = 0; k < depth.extent; k++) {
      const [from, to] = [start + k * depth.stride, rowAt(k)];
      for (let n = first; n < end; n++)
        target[to + n * spacing] = source[from + n * columns.stride] - shift;
    }
  }
}

function transposedScales({ shape: [columns], blocks }: Value): Value {
  const { dtype, data } = blocks!.scales;
  const [count, line] = [data.count / columns, divideUp(columns, 4) * 4];
  const { key, elements } = data.constant!;
  return constant({ dtype, shape: [count, line] }, key && `${key} by ${columns}`, () => {
    const scales = new (dtype === "float16" ? Uint16Array : Float32Array)(count * line);
    const axes = axesOf([columns, count]).reverse();
    copyMatrix(elements() as Elements, 0, axes, scales, { rowAt: (k) => k * line });
    return scales;
  });
}

/** `inBytes`: the product takes no weight narrower than a byte. */
export function packWeights(
  { weights, allowsHalves }: Layer,
  layout: WeightLayout,
  inBytes: boolean,
): PackedWeights {
  const { format, count, constant: source } = weights.data;
  const read = source!.elements as () => Float32Array;
  const narrows = allowsHalves && format === "f32" && fitHalves(read());
  const shift = signShift(weights);
  const zeroPoint = zeroPointOf(weights) - shift;
  // Then the file has the words already, and they only need moving.
  const hasWords =
    layout.depth.stride === 1 &&
    layout.depth.extent % 4 === 0 &&
    isAligned([...layout.batches, layout.taps, layout.columns]) &&
    (format === "i8" || (format === "i4" && !inBytes));
  const isByte = format === "i8" || format === "u8" || format === "i4";
  const bits = format === "i4" && hasWords ? 4 : isByte ? 8 : format === "f16" || narrows ? 16 : 32;
  const perWord = Math.min(32 / bits, 4);
  const distinct = layout.batches.map((axis) =>
    axis.stride === 0 ? { extent: 1, stride: 0 } : axis,
  );
  const [depth, columns] = [layout.depth, layout.columns];
  const [paddedDepth, paddedColumns] = [depth, columns].map(
    ({ extent }) => divideUp(extent, 4) * 4,
  );
  const tapSize = paddedDepth * paddedColumns;
  const matrixSize = layout.taps.extent * tapSize;
  const size = extentOf(distinct) * matrixSize;
  const starts = (): number[] => offsetsOf([...distinct, layout.taps]);

  const moveWords = (): Elements => {
    const type = bits === 4 ? Uint16Array : Int32Array;
    const [words, packed] = [
      new type(read().buffer as ArrayBuffer, 0, count / 4),
      new type(size / 4),
    ];
    const axes = [
      { extent: depth.extent / 4, stride: 1 },
      { extent: columns.extent, stride: columns.stride / 4 },
    ];
    starts().forEach((start, tap) => {
      const rowAt = (k4: number): number => (tap * tapSize) / 4 + k4 * paddedColumns;
      copyMatrix(words, start / 4, axes, packed, { rowAt });
    });
    return bits === 4 ? packed : new Int8Array(packed.buffer);
  };

  const moveElements = (): Elements => {
    let elements: Elements = narrows ? toHalves(read()) : read();
    if (format === "i4")
      elements = unpackBits(new Uint8Array(elements.buffer), 4, new Int8Array(count));
    // Padding is the zero point, which stands for 0.
    const packed = isByte
      ? new Int8Array(size).fill(zeroPoint)
      : new (bits === 16 ? Uint16Array : Float32Array)(size);
    starts().forEach((start, tap) => {
      const rowAt = (k: number): number =>
        tap * tapSize + (k - (k % perWord)) * paddedColumns + (k % perWord);
      copyMatrix(elements, start, [depth, columns], packed, { rowAt, spacing: perWord, shift });
    });
    return packed;
  };

  const pack = hasWords ? moveWords : moveElements;
  const batches = distinct.filter(({ extent }) => extent > 1);
  const key =
    source!.key && `${source!.key} ${JSON.stringify([{ ...layout, batches }, bits, zeroPoint])}`;
  const numbering = stridesOf(distinct.map(({ extent }) => extent));
  return {
    words: constant({ dtype: bits === 4 ? "int16" : "int32", shape: [size / perWord] }, key, pack),
    bits,
    blockScales: weights.blocks && transposedScales(weights),
    matrices: layout.batches.map(({ extent, stride }, axis) => ({
      extent,
      stride: stride === 0 ? 0 : numbering[axis],
    })),
    columnSums() {
      const [packed, sums] = [pack(), new Int32Array(extentOf(distinct) * paddedColumns)];
      for (let at = 0; at < size;) {
        const first = Math.floor(at / matrixSize) * paddedColumns;
        for (let i = 0; i < 4 * paddedColumns; i++) sums[first + (i >> 2)] += packed[at++];
      }
      return sums;
    },
  };
}
