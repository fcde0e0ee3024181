// Pools and resizes. As on the CPU, they work on stored values, whatever the output's scale.
import { countOf } from "../../tensors/dtypes.js";
import type { Lower, Op } from "../graph/op.js";
import { OPTIONS } from "../graph/options.js";
import {
  computed,
  constant,
  range,
  reshaped,
  scalarOf,
  type Spec,
  type Value,
  widthOf,
} from "../graph/value.js";
import { elementwise } from "../kernels/elementwise.js";
import { reduction } from "../kernels/reduction.js";
import { sumOf } from "../kernels/team.js";
import type { Window } from "../kernels/window.js";
import { type Bounds, boundsOf, clamped, limitsOf, scaleOf, zeroPointOf } from "../wgsl/numbers.js";
import type { Shader } from "../wgsl/shader.js";
import { lanes, laneOf, typeOf, type Width } from "../wgsl/storage.js";
import { coordinates } from "../wgsl/walk.js";
import { floatsLike } from "./conversions.js";
import { windowsOf } from "./layers.js";

type PixelCode = (shader: Shader, width: Width, pixel: (y: string, x: string) => string) => string;

/** A map from an image to an image. Its code sees `row` and `column`, and can read any pixel. */
function mapPixels(output: Spec, inputs: readonly Value[], code: PixelCode): Value {
  const [input] = inputs;
  const [, , columns, channels] = input.shape;
  return computed(output, {
    inputs,
    width: widthOf(channels),
    element(shader, width) {
      const [line, step] = [shader.int(columns), shader.int(channels)];
      const pixel = (y: string, x: string): string =>
        `${typeOf(scalarOf(output), width)}(${shader.read(input, `start + (${y} * ${line} + ${x}) * ${step}`, width)})`;
      return `
        ${coordinates(shader, "i", ["image", "row", "column", "channel"], output.shape.slice(1))}
        let start = image * ${shader.int(countOf(input.shape.slice(1)))} + channel;
        ${code(shader, width, pixel)}`;
    },
  });
}

function rounded(output: Spec, floats: Value, bounds = boundsOf(0)): Value {
  if (output.dtype === "float32" && bounds[0] === -Infinity) return floats;
  const stored = bounds.map((bound) =>
    output.quantization && scalarOf(output) === "i32"
      ? zeroPointOf(output) + Math.sign(bound) * Math.round(Math.abs(bound) / scaleOf(output))
      : bound,
  ) as unknown as Bounds;
  return elementwise(output, [floats], (shader) => {
    const x = clamped(shader, "a", stored);
    return `return ${scalarOf(output) === "f32" ? x : `saturated(roundAway(${x}), ${limitsOf(output).join(", ")})`};`;
  });
}

interface Pooling {
  start: string;
  absorb: string;
  /** Of `total` and `count`. */
  result: string;
}

/** Padding takes no part: an average is over the taps that are inside. */
function poolWindows(op: Op, [rows, columns]: readonly Window[], pooling: Pooling): Value {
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
    const options = op.options(OPTIONS.pool);
    const [input, { output }] = [op.input(0), op];
    const windows = windowsOf(options, [options.height, options.width], input.shape, output.shape);
    const isGlobal = windows.every((it) => it.output === 1 && it.taps - it.before >= it.input);
    const floats =
      isGlobal && pooling === AVERAGE ? averageOfImage(input) : poolWindows(op, windows, pooling);
    return rounded(output, reshaped(floats, output.shape), boundsOf(options.activation));
  };
}

export const averagePool = pool(AVERAGE);
export const maxPool = pool({ start: "-infinity()", absorb: "max(total, v)", result: "total" });
export const l2Pool = pool({ start: "0", absorb: "total + v * v", result: "sqrt(total / count)" });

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
