// Operators that join their inputs along an axis: one that they have, or a new one.
import type { Lower } from "../graph/op.js";
import { computed, divideUp, range, type Value } from "../graph/value.js";
import { MAX_INPUTS } from "../kernels/elementwise.js";
import { coordinates } from "../wgsl/walk.js";
import { rescaled } from "./conversions.js";

/** Each input is `rows` rows. More inputs than a shader can bind are joined as a tree. */
function joinRows(inputs: readonly Value[], rows: number): Value {
  if (inputs.length === 1) return inputs[0];
  if (inputs.length > MAX_INPUTS) {
    const groups = range(divideUp(inputs.length, MAX_INPUTS)).map((n) =>
      inputs.slice(n * MAX_INPUTS, (n + 1) * MAX_INPUTS),
    );
    return joinRows(
      groups.map((group) => joinRows(group, rows)),
      rows,
    );
  }
  const lengths = inputs.map(({ data }) => data.count / rows);
  const total = lengths.reduce((sum, length) => sum + length);
  return computed(
    { dtype: inputs[0].dtype, shape: [rows, total] },
    {
      inputs,
      inlines: inputs,
      width: lengths.every((length) => length % 4 === 0) ? 4 : 1,
      element(shader, width) {
        const choices = inputs.map((input, n) => {
          const length = shader.int(lengths[n]);
          const result = `return ${shader.read(input, `row * ${length} + place`, width)};`;
          return n + 1 < inputs.length
            ? `if (place < ${length}) { ${result} } place -= ${length};`
            : result;
        });
        return `${coordinates(shader, "i", ["row", "column"], [total])} var place = column; ${choices.join("\n")}`;
      },
    },
  );
}

export const join: Lower = (op) => {
  const inputs = range(op.inputCount).map((index) => rescaled(op.input(index), op.output));
  return joinRows(inputs, op.description("alongAxis").outer);
};
