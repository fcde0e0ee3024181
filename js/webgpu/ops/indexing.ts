// Operators that pick by index. One that is out of range is a fault, and the CPU then names it.
import { countOf } from "../../tensors/dtypes.js";
import type { Lower } from "../graph/op.js";
import { OPTIONS } from "../graph/options.js";
import { computed, decline, reshaped, resolveAxis, type Value, widthOf } from "../graph/value.js";
import { elementwise } from "../kernels/elementwise.js";
import { coordinates } from "../wgsl/walk.js";
import { dequantized, scalesOf } from "./conversions.js";
import { positionsAlong } from "./searches.js";

/**
 * output[b, o, i, ...] = params[b, o, indices[b, i, 0], indices[b, i, 1], ...], where `indexed`
 * axes from `axis` on take an index each.
 */
function pick(params: Value, indices: Value, { axis = 0, indexed = 1, batchAxes = 0 }): Value {
  const { shape } = params;
  const [batches, rows] = [
    countOf(shape.slice(0, batchAxes)),
    countOf(shape.slice(batchAxes, axis)),
  ];
  const [picks, slice] = [
    indices.data.count / batches / indexed,
    countOf(shape.slice(axis + indexed)),
  ];
  return computed(
    { dtype: params.dtype, shape: [batches * rows * picks, slice] },
    {
      inputs: [params, indices],
      width: widthOf(slice),
      element(shader, width) {
        const steps = shape.slice(axis, axis + indexed).map((size, n) => {
          const extent = shader.int(size);
          return `place = place * ${extent} + inside(${shader.read(indices, `first + ${n}`, 1)}, ${extent});`;
        });
        return `
          ${coordinates(shader, "i", ["batch", "row", "point", "within"], [rows, picks, slice])}
          let first = (batch * ${shader.int(picks)} + point) * ${indexed};
          var place = batch * ${shader.int(rows)} + row;
          ${steps.join("\n")}
          return ${shader.read(params, `place * ${shader.int(slice)} + within`, width)};`;
      },
    },
  );
}

export const gather: Lower = (op) => {
  const [params, indices] = [op.input(0), op.input(1)];
  const { axis, batchDims } = op.options(OPTIONS.gather);
  return pick(params, indices, {
    axis: resolveAxis(axis, params.shape.length),
    batchAxes: resolveAxis(batchDims, indices.shape.length),
  });
};

export const gatherNd: Lower = (op) =>
  pick(op.input(0), op.input(1), { indexed: op.input(1).shape.at(-1) });

export const embeddingLookup: Lower = (op) => {
  const [ids, table] = [op.input(0), op.input(1)];
  const rows = pick(table, ids, {});
  if (table.dtype === op.output.dtype) return rows;
  const { quantization } = table;
  const isByRow = quantization?.scales.length === 1 || quantization?.axis === 0;
  if (table.dtype !== "int8" || !isByRow || op.output.dtype !== "float32") {
    decline("its table is not int8 with a scale for each row");
  }
  const picked = (values: Value): Value =>
    values.data.count === 1 ? reshaped(values, []) : pick(values, ids, {});
  return dequantized(rows, scalesOf(table).map(picked));
};

export const oneHot: Lower = (op) => {
  const { shape } = op.output;
  const axis = resolveAxis(op.options(OPTIONS.oneHot).axis, shape.length);
  const indices = reshaped(
    op.input(0),
    shape.map((extent, index) => (index === axis ? 1 : extent)),
  );
  const [on, off] = [2, 3].map((index) => reshaped(op.input(index), []));
  return elementwise(
    op.output,
    [indices, positionsAlong(shape, axis), on, off],
    () => "return select(d, c, a == b);",
  );
};
