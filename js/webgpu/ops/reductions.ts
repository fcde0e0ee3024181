// Operators that combine the elements along some axes.
import type { Lower } from "../graph/op.js";
import { decline, isReal, reshaped } from "../graph/value.js";
import { type Combiner, maximumOf, minimumOf, productOf, sumOf } from "../kernels/combiners.js";
import { elementwise } from "../kernels/elementwise.js";
import { reduction } from "../kernels/reduction.js";
import { wrapped } from "../wgsl/numbers.js";
import type { Scalar } from "../wgsl/storage.js";
import { realsOf, storedAs } from "./conversions.js";

function reduce(
  combinerOf: (scalar: Scalar) => Combiner,
  { grows = false, averages = false } = {},
): Lower {
  return (op) => {
    const [input, { output }] = [op.input(0), op];
    const { axes } = op.description("reduction");
    const isReduced = input.shape.map((_, axis) => ((axes >> axis) & 1) === 1);
    if (!isReal(input)) {
      if (averages || (grows && input.dtype === "int64")) decline("its total needs 64 bits");
      const totals = reshaped(reduction(input, isReduced, combinerOf("i32")), output.shape);
      return elementwise(output, [totals], () => `return ${wrapped("a", output)};`);
    }
    const totals = reduction(realsOf(input), isReduced, combinerOf("f32"));
    if (!averages) return storedAs(output, totals);
    const count = input.data.count / totals.data.count;
    return storedAs(
      output,
      elementwise(totals, [totals], (shader) => `return divide(a, ${shader.float(count)});`),
    );
  };
}

export const sum = reduce(sumOf, { grows: true });
export const mean = reduce(sumOf, { averages: true });
export const reduceProduct = reduce(productOf, { grows: true });
export const reduceMax = reduce(maximumOf);
export const reduceMin = reduce(minimumOf);
