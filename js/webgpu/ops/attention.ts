// softmax(scores(query x key^T)) x value, with no score matrix in memory. Both kernels keep the
// greatest score so far, and rescale their sums when that grows: the online softmax of Milakov and
// Gimelshein (2018).
import type { Lower } from "../graph/op.js";
import {
  computed,
  decline,
  divideUp,
  isUniform,
  range,
  type Shader,
  type Value,
  type View,
} from "../graph/value.js";
import { byRows } from "../kernels/attention/by-rows.js";
import { inTiles, stagedVectors, type Tiling } from "../kernels/attention/in-tiles.js";
import {
  type Attention,
  isWide,
  type Matrices,
  transposed,
} from "../kernels/attention/operands.js";
import { MAX_INPUTS } from "../kernels/elementwise.js";
import { axesOf, splitInto } from "../wgsl/walk.js";
import { instructionsOf, perTensor } from "./formulas.js";
import { sliceOf, viewOf } from "./views.js";

/** `view` walks the heads and then `shape`. If that has no two strides, it is copied in order. */
function matricesOf(value: Value, view: View, heads: number, shape: number[]): Matrices {
  const split = splitInto(view.axes, shape);
  if (split) {
    const [[lines, depth], [whole, start]] = [split.inner, sliceOf(value)];
    return { value: whole, start: start + view.start, heads: split.outer, lines, depth };
  }
  const [head, lines, depth] = axesOf([heads, ...shape]);
  return { value: viewOf(value, view), start: 0, heads: [head], lines, depth };
}

/** From the most reuse to the least memory. */
const TILINGS: Tiling[] = [
  { down: 8, across: 16, height: 4 },
  { down: 8, across: 16, height: 2 },
  { down: 16, across: 8, height: 1 },
];

function tilingOf({ features }: Shader, attention: Attention): Tiling | undefined {
  const { heads, queries } = attention;
  if (features.isSoftware || queries < 16) return undefined;
  const fitting = TILINGS.filter((tiling) => {
    const vectors = Object.values(stagedVectors(attention, tiling)).reduce((a, b) => a + b);
    return 16 * vectors <= features.groupBytes;
  });
  return (
    fitting.find(({ down, height }) => heads * divideUp(queries, down * height) >= 128) ??
    fitting.at(-1)
  );
}

export const attention: Lower = (op) => {
  const description = op.description("attention");
  const { heads, queries, keys, depth, valueDepth } = description;
  const all: Attention = {
    ...description,
    query: matricesOf(op.input(0), description.query, heads, [queries, depth]),
    key: matricesOf(op.input(1), description.key, heads, [keys, depth]),
    value: transposed(matricesOf(op.input(2), description.value, heads, [valueDepth, keys])),
    instructions: instructionsOf(description.scores),
    operands: range(op.inputCount - 3).map((n) => perTensor(op.input(n + 3))),
  };
  // A copy, since `inlines` tells inputs apart by identity and the key may be the same value.
  const query = { ...all.query.value };
  const inputs = [query, all.key.value, all.value.value, ...all.operands];
  if (new Set(inputs.map(({ data }) => data).filter((it) => !isUniform(it))).size > MAX_INPUTS) {
    decline(`it has more than ${MAX_INPUTS} inputs`);
  }
  return computed(op.output, {
    role: "layer",
    inputs,
    inlines: [query],
    width: isWide(all) ? 4 : 1,
    work: heads * queries * keys * (depth + valueDepth),
    launch(shader) {
      const tiling = tilingOf(shader, all);
      return tiling ? inTiles(shader, all, tiling) : byRows(shader, all);
    },
  });
};
