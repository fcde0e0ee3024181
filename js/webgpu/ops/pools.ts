// Operators that combine the pixels under a sliding window.
import { countOf } from "../../tensors/dtypes.js";
import { limit } from "../graph/limits.js";
import type { Lower, Op } from "../graph/op.js";
import { reshaped, type Value } from "../graph/value.js";
import { sumOf } from "../kernels/combiners.js";
import { elementwise } from "../kernels/elementwise.js";
import { mapPixels, rounded } from "../kernels/pixels.js";
import { reduction } from "../kernels/reduction.js";
import type { Window } from "../kernels/window.js";
import { laneOf, lanes, typeOf } from "../wgsl/storage.js";
import { floatsLike } from "./conversions.js";

interface Pooling {
  start: string;
  absorb: string;
  /** Of `total` and `count`. */
  result: string;
}

/** Padding takes no part: an average is over the taps that are inside. */
function poolWindows(op: Op, [rows, columns]: readonly Window[], pooling: Pooling): Value {
  const area = countOf([rows, columns].map(({ taps, input }) => Math.min(taps, input)));
  limit("pixels under a pool's window", area);
  limit("operations in one step", area * countOf(op.output.shape));
  return mapPixels(floatsLike(op.output), [op.input(0)], (shader, width, pixel) => {
    const span = (place: string, { stride, before, taps, input }: Window): string =>
      `clamp(${place} * ${shader.int(stride)} - ${shader.int(before)} + vec2(0, ${shader.int(taps)}), vec2(0), vec2(${shader.int(input)}))`;
    const result = shader.declare(
      "fn",
      `(total: f32, count: f32) -> f32 { return ${pooling.result}; }`,
    );
    return `
      let ys = ${span("row", rows)};
      let xs = ${span("column", columns)};
      var total = ${typeOf("f32", width)}(${pooling.start});
      for (var y = ys[0]; y < ys[1]; y++) {
        for (var x = xs[0]; x < xs[1]; x++) { let v = ${pixel("y", "x")}; total = ${pooling.absorb}; }
      }
      let count = f32((ys[1] - ys[0]) * (xs[1] - xs[0]));
      return ${lanes(width, (j) => `${result}(${laneOf("total", width, j)}, count)`)};`;
  });
}

function averageOfImage(input: Value): Value {
  const floats = elementwise(floatsLike(input), [input], () => "return f32(a);");
  const sums = reduction(floats, [false, true, true, false], sumOf("f32"));
  const count = input.data.count / sums.data.count;
  return elementwise(sums, [sums], (shader) => `return divide(a, ${shader.float(count)});`);
}

const AVERAGE: Pooling = { start: "0", absorb: "total + v", result: "divide(total, count)" };

function pool(pooling: Pooling): Lower {
  return (op) => {
    const { windows, bounds } = op.description("pool");
    const [input, { output }] = [op.input(0), op];
    const isGlobal = windows.every((it) => it.output === 1 && it.taps - it.before >= it.input);
    const floats =
      isGlobal && pooling === AVERAGE ? averageOfImage(input) : poolWindows(op, windows, pooling);
    return rounded(output, reshaped(floats, output.shape), bounds);
  };
}

export const averagePool = pool(AVERAGE);
// WGSL leaves `max` of a NaN open, and the CPU passes over one.
export const maxPool = pool({
  start: "-infinity()",
  absorb: "select(total, v, total < v)",
  result: "total",
});
export const l2Pool = pool({ start: "0", absorb: "total + v * v", result: "sqrt(total / count)" });
