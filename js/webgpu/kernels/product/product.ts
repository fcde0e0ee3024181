import { limit } from "../../graph/limits.js";
import { computed, divideUp, type Value, widthOf } from "../../graph/value.js";
import { finisherOf, type Layer } from "../layer.js";
import { extentOf, type Geometry } from "./geometry.js";
import { operandsOf } from "./operands.js";
import { schedule } from "./schedule.js";

/** The kernel of every layer but the depthwise one. No patch of the input is ever copied. */
export function product(layer: Layer, geometry: Geometry): Value {
  const { rows, weights } = geometry;
  const columns = weights.columns.extent;
  limit("terms in a layer's sums", weights.taps.extent * weights.depth.extent);
  const width = widthOf(columns);
  const operands = operandsOf(layer, geometry);
  const finisher = finisherOf(layer);
  const sizes = {
    batches: extentOf(weights.batches),
    rows,
    taps: weights.taps.extent,
    quads: divideUp(weights.depth.extent, 4),
    blocks: divideUp(columns, 4),
    skipsTaps: geometry.skipsTaps,
    lines: operands.lines,
  };
  return computed(layer.output, {
    role: "layer",
    inputs: [...operands.inputs, ...finisher.inputs],
    width,
    work: sizes.batches * rows * sizes.taps * weights.depth.extent * columns,
    launch(shader) {
      const { origin, start, destination, isLive } = geometry.address(shader);
      const done = finisher.declare(shader, operands.sum, width);
      const oneByOne = `for (var j = 0; j < min(4, ${shader.int(columns)} - 4 * n4); j++) {
        ${done}(at + j, channel + j, total[j]);
      }`;
      shader.include(`
        ${operands.code(shader)}
        fn originOf(batch: i32, row: i32) -> vec4i { ${origin} }
        fn startOf(origin: vec4i, tap: i32) -> i32 { ${start} }
        ${isLive ? `fn isLive(batch: i32, tap: i32) -> bool { ${isLive} }` : ""}
        fn destinationOf(batch: i32, row: i32, column: i32) -> i32 { ${destination} }
        fn deliver(batch: i32, row: i32, n4: i32, sum: Sum) {
          let at = destinationOf(batch, row, 4 * n4);
          let channel = batch * ${shader.int(geometry.channelsPerBatch)} + 4 * n4;
          let total = corrected(sum, matrixOf(batch), n4);
          if ((row < ${shader.int(rows)}) & (at >= 0)) {
            ${width === 4 ? `${done}(at, channel, total);` : oneByOne}
          }
        }`);
      return schedule(shader, sizes);
    },
  });
}
