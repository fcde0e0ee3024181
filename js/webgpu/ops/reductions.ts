// Operators that combine the elements along some axes.
import type { Lower } from "../graph/op.js";
import {
  computed,
  decline,
  isReal,
  reshaped,
  resolveAxis,
  scalarOf,
  type Value,
} from "../graph/value.js";
import { elementwise } from "../kernels/elementwise.js";
import { reduction } from "../kernels/reduction.js";
import { type Combiner, sumOf } from "../kernels/team.js";
import { wrapped } from "../wgsl/numbers.js";
import type { Scalar } from "../wgsl/storage.js";
import { coordinates, stridesOf } from "../wgsl/walk.js";
import { realsOf, storedAs } from "./conversions.js";

const [LEAST_INT, GREATEST_INT] = [-(2 ** 31), 2 ** 31 - 1];

const productOf = (scalar: Scalar): Combiner => ({
  scalar,
  identity: 1,
  combine: (a, b) => `${a} * ${b}`,
});

const maximumOf = (scalar: Scalar): Combiner => ({
  scalar,
  identity: scalar === "f32" ? -Infinity : LEAST_INT,
  combine: (a, b) => `${scalar === "f32" ? "greater" : "max"}(${a}, ${b})`,
});

const minimumOf = (scalar: Scalar): Combiner => ({
  scalar,
  identity: scalar === "f32" ? Infinity : GREATEST_INT,
  combine: (a, b) => `${scalar === "f32" ? "lesser" : "min"}(${a}, ${b})`,
});

function reduce(
  combinerOf: (scalar: Scalar) => Combiner,
  { grows = false, averages = false } = {},
): Lower {
  return (op) => {
    const [input, { output }] = [op.input(0), op];
    const axes = op.ints(1).map((axis) => resolveAxis(axis, input.shape.length));
    const isReduced = input.shape.map((_, axis) => axes.includes(axis));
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

/** Each element's own index along an axis. */
export function positionsAlong(shape: readonly number[], axis: number): Value {
  const extents = [shape[axis], stridesOf(shape)[axis]];
  return computed(
    { dtype: "int32", shape },
    {
      inputs: [],
      width: 1,
      element: (shader) =>
        `${coordinates(shader, "i", ["outer", "position", "inner"], extents)} return position;`,
    },
  );
}

/** One thread searches an axis up to this long. A longer one takes two reductions. */
const SHORT_AXIS = 256;

function searchShortAxis(input: Value, axis: number, wins: ">" | "<"): Value {
  const [extent, inner] = [input.shape[axis], stridesOf(input.shape)[axis]];
  return computed(
    { dtype: "int32", shape: [input.data.count / extent] },
    {
      inputs: [input],
      width: 1,
      element(shader) {
        const [length, stride] = [shader.int(extent), shader.int(inner)];
        return `
          ${coordinates(shader, "i", ["outer", "inner"], [inner])}
          let start = outer * ${length} * ${stride} + inner;
          var best = ${shader.read(input, "start", 1)};
          var found = 0;
          for (var k = 1; k < ${length}; k++) {
            let x = ${shader.read(input, `start + k * ${stride}`, 1)};
            if (x ${wins} best) { best = x; found = k; }
          }
          return found;`;
      },
    },
  );
}

/** The first position that holds the extreme. Where NaN stands decides its rank, so it is a fault. */
function searchLongAxis(input: Value, axis: number, wins: ">" | "<"): Value {
  const isReduced = input.shape.map((_, index) => index === axis);
  const extreme = reduction(
    input,
    isReduced,
    (wins === ">" ? maximumOf : minimumOf)(scalarOf(input)),
  );
  const candidates = elementwise(
    { dtype: "int32", shape: input.shape },
    [input, extreme, positionsAlong(input.shape, axis)],
    () => `if (isNan(f32(b))) { fault(); } return select(${GREATEST_INT}, c, a == b);`,
  );
  return reduction(candidates, isReduced, minimumOf("i32"));
}

function search(wins: ">" | "<"): Lower {
  return (op) => {
    const input = op.input(0);
    const axis = resolveAxis(op.ints(1)[0], input.shape.length);
    const found = (input.shape[axis] <= SHORT_AXIS ? searchShortAxis : searchLongAxis)(
      input,
      axis,
      wins,
    );
    return elementwise(op.output, [reshaped(found, op.output.shape)], () => "return a;");
  };
}

export const argMax = search(">");
export const argMin = search("<");
