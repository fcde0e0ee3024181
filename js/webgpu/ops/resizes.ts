// Operators that sample an image on another grid.
import { limit } from "../graph/limits.js";
import type { Lower, Op } from "../graph/op.js";
import { OPTIONS } from "../graph/options.js";
import { constant, range, type Spec, type Value } from "../graph/value.js";
import { mapPixels, rounded } from "../kernels/pixels.js";
import type { Shader } from "../wgsl/shader.js";
import { floatsLike } from "./conversions.js";

interface Grid {
  alignCorners: number;
  halfPixelCenters: number;
}

/**
 * For each output row and then each column, `pick` of its place in the input. It is worked out here,
 * in float32 steps, since a GPU's rounding could choose another pixel than the CPU's.
 */
function sourceTable(
  op: Op,
  grid: Grid,
  pick: (place: number, clamp: (index: number) => number) => number[],
): Value {
  const [from, to] = [op.input(0).shape, op.output.shape];
  limit("pixels along a side", Math.max(from[1], from[2], to[1], to[2]));
  const along = (axis: number): number[] => {
    const corner = grid.alignCorners && to[axis] > 1 ? 1 : 0;
    const scale = Math.fround((from[axis] - corner) / (to[axis] - corner));
    const clamp = (index: number): number => Math.min(Math.max(index, 0), from[axis] - 1);
    return range(to[axis]).flatMap((o) =>
      pick(Math.fround((o + (grid.halfPixelCenters ? 0.5 : 0)) * scale), clamp),
    );
  };
  return constant({ dtype: "float32", shape: [to[1] + to[2], 4] }, undefined, () =>
    Float32Array.from([1, 2].flatMap(along)),
  );
}

const lookUp = (shader: Shader, table: Value, { shape }: Spec): string => `
  let down = ${shader.read(table, "4 * row", 4)};
  let across = ${shader.read(table, `4 * (${shader.int(shape[1])} + column)`, 4)};`;

export const resizeNearest: Lower = (op) => {
  const grid = op.options(OPTIONS.nearest);
  const round = grid.alignCorners ? Math.round : Math.floor;
  const table = sourceTable(op, grid, (place, clamp) => [clamp(round(place)), 0, 0, 0]);
  return mapPixels(
    op.output,
    [op.input(0), table],
    (shader, _, pixel) =>
      `${lookUp(shader, table, op.output)} return ${pixel("i32(down.x)", "i32(across.x)")};`,
  );
};

export const resizeBilinear: Lower = (op) => {
  const grid = op.options(OPTIONS.bilinear);
  const table = sourceTable(op, grid, (centre, clamp) => {
    const place = Math.fround(centre - (grid.halfPixelCenters ? 0.5 : 0));
    const [lower, upper] = [clamp(Math.floor(place)), clamp(Math.ceil(place))];
    const fraction = lower === upper ? 0 : place - lower;
    return [lower, upper, 1 - fraction, fraction];
  });
  const floats = mapPixels(floatsLike(op.output), [op.input(0), table], (shader, _, pixel) => {
    const blend = (y: string): string =>
      `(${pixel(y, "i32(across.x)")} * across.z + ${pixel(y, "i32(across.y)")} * across.w)`;
    return `${lookUp(shader, table, op.output)} return ${blend("i32(down.x)")} * down.z + ${blend("i32(down.y)")} * down.w;`;
  });
  return rounded(op.output, floats);
};
