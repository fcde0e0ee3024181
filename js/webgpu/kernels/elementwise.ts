import { countOf } from "../../tensors/dtypes.js";
import {
  computed,
  decline,
  isUniform,
  scalarOf,
  type Shader,
  type Spec,
  type Value,
} from "../graph/value.js";
import { laneOf, lanes } from "../wgsl/storage.js";
import { axesOf, broadcastAxes, readAlong } from "../wgsl/walk.js";

/** Every device binds eight buffers. One is the output, and one the fault flag. */
export const MAX_INPUTS = 6;

/** The names of a formula's operands. */
export const OPERANDS = ["a", "b", "c", "d", "e", "f", "g", "h"];

/**
 * Broadcasts `inputs` to `output`. `formula` is the body of a function of their stored values, and
 * `rounds` says that it gives only what a float16 holds, if that is the output's type.
 */
export function elementwise(
  output: Spec,
  inputs: readonly Value[],
  formula: (shader: Shader) => string,
  { rounds = false } = {},
): Value {
  const bound = inputs.filter(({ data }) => !isUniform(data));
  if (bound.length > MAX_INPUTS || inputs.length > OPERANDS.length) {
    decline(`it has more than ${MAX_INPUTS} inputs`);
  }
  if (output.dtype === "float16" && !rounds) decline("it computes in float16");
  const inlines = inputs.filter(({ data }) => data.count === countOf(output.shape));
  return computed(output, {
    inputs,
    inlines,
    isElementwise: true,
    width: 4,
    element(shader, width) {
      const parameters = inputs.map((input, n) => `${OPERANDS[n]}: ${scalarOf(input)}`);
      const apply = shader.declare(
        "fn",
        `(${parameters.join(", ")}) -> ${scalarOf(output)} { ${formula(shader)} }`,
      );
      const loads = inputs.map((input, n) => {
        const operand = inlines.includes(input)
          ? shader.read(input, "i", width)
          : readAlong(shader, input, broadcastAxes(axesOf(input.shape), output.shape), width);
        const isRepeatedFloat =
          scalarOf(input) === "f32" && inputs.findIndex(({ data }) => data === input.data) < n;
        return `let ${OPERANDS[n]} = ${isRepeatedFloat ? shader.opaque(operand, width) : operand};`;
      });
      const operands = (j: number): string[] => inputs.map((_, n) => laneOf(OPERANDS[n], width, j));
      return `${loads.join("\n")} return ${lanes(width, (j) => `${apply}(${operands(j).join(", ")})`)};`;
    },
  });
}
