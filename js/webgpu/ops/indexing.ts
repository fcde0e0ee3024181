// Operators that pick by index. One that is out of range is a fault, and the CPU then names it.
import { countOf } from "../../tensors/dtypes.js";
import type { Lower } from "../graph/op.js";
import { computed, decline, reshaped, type Value, widthOf } from "../graph/value.js";
import { elementwise } from "../kernels/elementwise.js";
import { coordinates } from "../wgsl/walk.js";
import { dequantized, floatsLike, scalesOf } from "./conversions.js";
import { positionsAlong } from "./searches.js";

/**
 * output[row, i, ...] = params[row, indices[batch, i, 0], indices[batch, i, 1], ...], where the
 * indexed axes have `extents`, and each batch has `rowsPerBatch` of the rows.
 */
function pick(
  params: Value,
  indices: Value,
  extents: readonly number[],
  { rows = 1, rowsPerBatch = 1, picks = indices.data.count / extents.length } = {},
): Value {
  const slice = params.data.count / rows / countOf(extents);
  return computed(
    { dtype: params.dtype, shape: [rows * picks, slice] },
    {
      inputs: [params, indices],
      width: widthOf(slice),
      element(shader, width) {
        const steps = extents.map((size, n) => {
          const extent = shader.int(size);
          return `place = place * ${extent} + inside(${shader.read(indices, `first + ${n}`, 1)}, ${extent});`;
        });
        return `
          ${coordinates(shader, "i", ["batch", "row", "point", "within"], [rowsPerBatch, picks, slice])}
          let first = (batch * ${shader.int(picks)} + point) * ${extents.length};
          var place = batch * ${shader.int(rowsPerBatch)} + row;
          ${steps.join("\n")}
          return ${shader.read(params, `place * ${shader.int(slice)} + within`, width)};`;
      },
    },
  );
}

export const gather: Lower = (op) => {
  const geometry = op.description("gather");
  return pick(op.input(0), op.input(1), [geometry.extent], geometry);
};

export const gatherNd: Lower = (op) => {
  const [params, indices] = [op.input(0), op.input(1)];
  return pick(params, indices, params.shape.slice(0, indices.shape.at(-1)));
};

export const embeddingLookup: Lower = (op) => {
  const [ids, table] = [op.input(0), op.weights(1)];
  const rows = pick(table, ids, [table.shape[0]]);
  if (table.blocks) {
    if (op.output.dtype !== "float32") decline("its table is in blocks, and its output no float");
    const { size, scales } = table.blocks;
    const blocks = rows.data.count / size;
    const picked = reshaped(pick(scales, ids, [table.shape[0]]), [blocks, 1]);
    const stored = reshaped(rows, [blocks, size]);
    return elementwise(floatsLike(stored), [stored, picked], () => "return f32(a) * b;");
  }
  if (table.dtype === op.output.dtype) return rows;
  const { quantization } = table;
  const isByRow = quantization?.scales.length === 1 || quantization?.axis === 0;
  if (table.dtype !== "int8" || !isByRow || op.output.dtype !== "float32") {
    decline("its table is not int8 with a scale for each row");
  }
  const picked = (values: Value): Value =>
    values.data.count === 1 ? reshaped(values, []) : pick(values, ids, [table.shape[0]]);
  return dequantized(rows, scalesOf(table).map(picked));
};

export const oneHot: Lower = (op) => {
  const { shape } = op.output;
  const { axis } = op.description("alongAxis");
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
