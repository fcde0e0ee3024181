// Operators that surround their input, and those that move blocks between space and batch.
import { countOf } from "../../tensors/dtypes.js";
import type { Description } from "../descriptions.js";
import type { Lower } from "../graph/op.js";
import { computed, range, reshaped, scalarOf, type Value } from "../graph/value.js";
import { zeroPointOf } from "../wgsl/numbers.js";
import { typeOf } from "../wgsl/storage.js";
import { coordinates } from "../wgsl/walk.js";
import { box, permute } from "./views.js";

interface Edge {
  extent: number;
  before: number;
  after: number;
}

/** A value to fill with, a stored number, or how many elements at the edge a mirror leaves out. */
type Filling = { value: Value } | { stored: number } | { mirrorSkips: number };

const paddedExtent = ({ extent, before, after }: Edge): number => before + extent + after;

const edgesOf = (shape: readonly number[], { before, after }: Description<"padding">): Edge[] =>
  shape.map((extent, axis) => ({ extent, before: before[axis], after: after[axis] }));

/** Neighbouring axes that have no padding are walked as one. */
function mergedEdges(edges: readonly Edge[]): Edge[] {
  const isBare = (edge: Edge): boolean => edge.extent === paddedExtent(edge);
  const result: Edge[] = [{ extent: 1, before: 0, after: 0 }];
  for (const edge of edges) {
    if (isBare(edge) && isBare(result.at(-1)!)) result.at(-1)!.extent *= edge.extent;
    else result.push({ ...edge });
  }
  return result;
}

function surround(input: Value, allEdges: readonly Edge[], filling: Filling): Value {
  const edges = mergedEdges(allEdges);
  const { extent, before, after } = edges.at(-1)!;
  const mirrorsRows = "mirrorSkips" in filling && before + after > 0;
  return computed(
    { ...input, shape: allEdges.map(paddedExtent) },
    {
      inputs: "value" in filling ? [input, filling.value] : [input],
      inlines: [input],
      width: (extent | before | after) % 4 === 0 && !mirrorsRows ? 4 : 1,
      element(shader, width) {
        const sizes = edges.map((edge) => shader.int(edge.extent));
        const places = edges.map((edge, axis) => {
          const place = `let q${axis} = c${axis} - ${shader.int(edge.before)};`;
          if (!("mirrorSkips" in filling)) return `${place} let p${axis} = q${axis};`;
          const [q, gap] = [`q${axis}`, 1 - filling.mirrorSkips];
          return `${place} let p${axis} = min(max(${q}, -${q} - ${gap}), 2 * ${sizes[axis]} - 2 + ${gap} - ${q});`;
        });
        const offset = sizes
          .slice(1)
          .reduce((outer, size, axis) => `(${outer}) * ${size} + p${axis + 1}`, "p0");
        const isOutside = sizes.map((size, axis) => `u32(p${axis}) >= u32(${size})`).join(" || ");
        const outside =
          "value" in filling
            ? shader.read(filling.value, "0", 1)
            : "stored" in filling && shader.int(filling.stored);
        const scalar = scalarOf(input);
        return `
          ${coordinates(
            shader,
            "i",
            range(edges.length).map((axis) => `c${axis}`),
            edges.slice(1).map(paddedExtent),
          )}
          ${places.join("\n")}
          ${outside ? `if (${isOutside}) { return ${typeOf(scalar, width)}(${scalar}(${outside})); }` : ""}
          return ${shader.read(input, offset, width)};`;
      },
    },
  );
}

export const pad: Lower = (op) => {
  const [input, value] = [op.input(0), op.optionalInput(2)];
  const edges = edgesOf(input.shape, op.description("padding"));
  const stored = scalarOf(input) === "f32" ? 0 : zeroPointOf(op.output);
  if (value) return surround(input, edges, { value });
  return {
    ...surround(input, edges, { stored }),
    padded: { source: input, before: edges.map(({ before }) => before) },
  };
};

export const mirrorPad: Lower = (op) => {
  const [input, mirroring] = [op.input(0), op.description("mirroring")];
  return surround(input, edgesOf(input.shape, mirroring), { mirrorSkips: mirroring.skipped });
};

/** [n, o1, b1, o2, b2, ..., rest] -> [b1, b2, ..., n, o1, o2, ..., rest] */
export const spaceToBatch: Lower = (op) => {
  const [input, { block, before, after }] = [op.input(0), op.description("spaceBlocks")];
  const stored = scalarOf(input) === "f32" ? 0 : zeroPointOf(op.output);
  const edges = edgesOf(input.shape, { before: [0, ...before], after: [0, ...after] });
  const padded = surround(input, edges, { stored });
  const pairs = block.flatMap((size, axis) => [op.output.shape[axis + 1], size]);
  const shape = [input.shape[0], ...pairs, countOf(input.shape.slice(block.length + 1))];
  const axes = range(block.length);
  return permute(reshaped(padded, shape), [
    ...axes.map((axis) => 2 * axis + 2),
    0,
    ...axes.map((axis) => 2 * axis + 1),
    -1,
  ]);
};

/** The reverse, and then a crop. */
export const batchToSpace: Lower = (op) => {
  const [input, { block, before }] = [op.input(0), op.description("spaceBlocks")];
  const { shape } = op.output;
  const [count, rest] = [block.length, countOf(shape.slice(block.length + 1))];
  const spatial = input.shape.slice(1, count + 1);
  const order = [count, ...range(count).flatMap((axis) => [count + 1 + axis, axis]), -1];
  const spread = permute(reshaped(input, [...block, shape[0], ...spatial, rest]), order);
  const whole = [shape[0], ...spatial.map((extent, axis) => extent * block[axis]), rest];
  const begin = [0, ...before.slice(0, count)];
  return box(reshaped(spread, whole), begin, [...shape.slice(0, count + 1), rest]);
};
