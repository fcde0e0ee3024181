// Models that take their state as inputs, and give it back as outputs.
import { writeModel } from "./model-writer.mjs";

const scalar = { shape: [1] };

/** sum_out = sum_in + x, and y is a copy of it. `tensors` replaces some of its tensors. */
export const runningSum = (tensors = {}) =>
  writeModel({
    tensors: { x: scalar, sum_in: scalar, sum_out: scalar, y: scalar, ...tensors },
    nodes: [
      { op: "ADD", inputs: ["sum_in", "x"], outputs: ["sum_out"] },
      { op: "ADD", inputs: ["sum_in", "x"], outputs: ["y"] },
    ],
    inputs: ["sum_in", "x"],
    outputs: ["sum_out", "y"],
  });

/**
 * A cache of `size` values. "write" puts `x` at `at`, and then gives the value at `pick`, which fails
 * out of range. "read" gives the whole cache negated, and "fill" replaces it with `x` negated.
 */
export function cache(size = 4) {
  const [list, index] = [{ shape: [size] }, { dtype: "int32", shape: [1] }];
  const negation = (key, inputs, outputs) => ({
    tensors: { a: list, b: list },
    nodes: [{ op: "NEG", inputs: ["a"], outputs: ["b"] }],
    inputs: ["a"],
    outputs: ["b"],
    signature: { key, inputs, outputs },
  });
  return writeModel([
    {
      tensors: { old: list, x: scalar, at: index, pick: index, updated: list, y: scalar },
      nodes: [
        { op: "DYNAMIC_UPDATE_SLICE", inputs: ["old", "x", "at"], outputs: ["updated"] },
        { op: "GATHER", inputs: ["updated", "pick"], outputs: ["y"] },
      ],
      inputs: ["old", "x", "at", "pick"],
      outputs: ["updated", "y"],
      signature: {
        key: "write",
        inputs: { cache: "old", x: "x", at: "at", pick: "pick" },
        outputs: { cache: "updated", y: "y" },
      },
    },
    negation("read", { cache: "a" }, { negated: "b" }),
    negation("fill", { x: "a" }, { cache: "b" }),
  ]);
}
