// Constant weights, rearranged once so that neighbouring threads load neighbouring words. A 32-bit
// word holds consecutive k of one column, and words are ordered [matrix, tap, k, column].
import { type Axis, constant, divideUp, type Value } from "../../graph/value.js";
import { fitHalves, toHalves } from "../../halves.js";
import { zeroPointOf } from "../../wgsl/numbers.js";
import { stridesOf } from "../../wgsl/walk.js";
import type { Layer } from "../layer.js";
import { extentOf, type WeightLayout } from "./geometry.js";

export interface PackedWeights {
  words: Value;
  /** How many weights a word holds: a float, two halves or four signed bytes. */
  perWord: 1 | 2 | 4;
  /** The walk from a batch to the number of its matrix. */
  matrices: Axis[];
  /** For each matrix and column, the sum of its packed bytes. */
  columnSums(): Int32Array;
}

/** uint8 is shifted to int8, which is all that a packed dot product takes. */
export const signShift = (value: Value): number => (value.dtype === "uint8" ? 128 : 0);

function offsetsOf(axes: readonly Axis[]): number[] {
  return axes.reduce(
    (outer, { extent, stride }) =>
      outer.flatMap((at) => Array.from({ length: extent }, (_, i) => at + i * stride)),
    [0],
  );
}

export function packWeights({ weights, allowsHalves }: Layer, layout: WeightLayout): PackedWeights {
  const { format, constant: source } = weights.data;
  const read = source!.elements as () => Float32Array;
  const narrows = allowsHalves && format === "f32" && fitHalves(read());
  const perWord = format === "i8" || format === "u8" ? 4 : format === "f16" || narrows ? 2 : 1;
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
  const shift = signShift(weights);

  const pack = (): Float32Array | Uint16Array | Int8Array => {
    const elements = narrows ? toHalves(read()) : read();
    // Padding is the zero point, which stands for 0.
    const packed =
      perWord === 4
        ? new Int8Array(size).fill(zeroPointOf(weights) - shift)
        : new (perWord === 2 ? Uint16Array : Float32Array)(size);
    offsetsOf([...distinct, layout.taps]).forEach((start, tap) => {
      // Sixteen columns at a time, so that both arrays stay in the cache.
      for (let first = 0; first < columns.extent; first += 16) {
        const end = Math.min(first + 16, columns.extent);
        for (let k = 0; k < depth.extent; k++) {
          const from = start + k * depth.stride;
          const to = tap * tapSize + (k - (k % perWord)) * paddedColumns + (k % perWord);
          for (let n = first; n < end; n++)
            packed[to + n * perWord] = elements[from + n * columns.stride] - shift;
        }
      }
    });
    return packed;
  };

  const key =
    source!.key &&
    `${source!.key} ${JSON.stringify({ ...layout, batches: distinct.filter(({ extent }) => extent > 1) })}`;
  const numbering = stridesOf(distinct.map(({ extent }) => extent));
  return {
    words: constant({ dtype: "int32", shape: [size / perWord] }, key, pack),
    perWord,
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
