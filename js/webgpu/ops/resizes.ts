// Operators that sample an image on another grid.
import { limit } from "../graph/limits.js";
import type { Lower, Op } from "../graph/op.js";
import { constant, range, type Shader, type Spec, type Value } from "../graph/value.js";
import { mapPixels, rounded } from "../kernels/pixels.js";
import { floatsLike } from "./conversions.js";

/**
 * For each output row and then each column: the two that it lies between in the input, and their
 * weights. The CPU's code gives them, since a GPU's rounding could choose other pixels.
 */
function sourceTable(op: Op, blends: boolean): Value {
  const [from, to] = [op.input(0).shape, op.output.shape];
  limit("pixels along a side", Math.max(from[1], from[2], to[1], to[2]));
  const entries = (): number[] =>
    op.description("resize").flatMap((placeOf, axis) =>
      range(to[axis + 1]).flatMap((index) => {
        const place = placeOf(index, blends);
        const fraction = place % 1;
        return [Math.floor(place), Math.ceil(place), 1 - fraction, fraction];
      }),
    );
  return constant({ dtype: "float32", shape: [to[1] + to[2], 4] }, undefined, () =>
    Float32Array.from(entries()),
  );
}

const lookUp = (shader: Shader, table: Value, { shape }: Spec): string => `
  let down = ${shader.read(table, "4 * row", 4)};
  let across = ${shader.read(table, `4 * (${shader.int(shape[1])} + column)`, 4)};`;

export const resizeNearest: Lower = (op) => {
  const table = sourceTable(op, false);
  return mapPixels(
    op.output,
    [op.input(0), table],
    (shader, _, pixel) =>
      `${lookUp(shader, table, op.output)} return ${pixel("i32(down.x)", "i32(across.x)")};`,
  );
};

export const resizeBilinear: Lower = (op) => {
  const table = sourceTable(op, true);
  const floats = mapPixels(floatsLike(op.output), [op.input(0), table], (shader, _, pixel) => {
    const blend = (y: string): string =>
      `(${pixel(y, "i32(across.x)")} * across.z + ${pixel(y, "i32(across.y)")} * across.w)`;
    return `${lookUp(shader, table, op.output)} return ${blend("i32(down.x)")} * down.z + ${blend("i32(down.y)")} * down.w;`;
  });
  return rounded(op.output, floats);
};
