// Operators that find where along an axis the greatest or the least element is.
import type { Lower } from "../graph/op.js";
import { computed, reshaped, scalarOf, type Value } from "../graph/value.js";
import { GREATEST_INT, maximumOf, minimumOf } from "../kernels/combiners.js";
import { elementwise } from "../kernels/elementwise.js";
import { reduction } from "../kernels/reduction.js";
import { coordinates, stridesOf } from "../wgsl/walk.js";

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
            if (x ${wins} best && !isNan(f32(x)) && !isNan(f32(best))) { best = x; found = k; }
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
    const { axis } = op.description("alongAxis");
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
