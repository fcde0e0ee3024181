import { countOf } from "../../tensors/dtypes.js";
import { computed, divideUp, isScaled, range, type Value, widthOf } from "../graph/value.js";
import { zeroPointOf } from "../wgsl/numbers.js";
import { typeOf } from "../wgsl/storage.js";
import { coordinates } from "../wgsl/walk.js";
import { finisherOf, type Layer } from "./layer.js";
import { busyThreads, GROUP_THREADS } from "./occupancy.js";
import { forEachSum, repeat } from "./sums.js";
import type { Window } from "./window.js";

/** A row of taps is unrolled, so wider filters are left to the general kernel. */
export const MAX_DEPTHWISE_COLUMNS = 16;

/** Each thread computes a few neighbouring pixels of a row, and loads each input of them once. */
export function depthwise(layer: Layer, [rows, columns]: readonly Window[]): Value {
  const { input, weights, output } = layer;
  const [inputChannels, channels] = [input.shape[3], output.shape[3]];
  const multiplier = channels / inputChannels;
  const width = multiplier === 1 ? widthOf(channels) : 1;
  const vectors = countOf(output.shape) / width;
  const finisher = finisherOf(layer);

  return computed(output, {
    role: "layer",
    inputs: [input, weights, ...finisher.inputs],
    width,
    work: countOf(output.shape) * rows.taps * columns.taps,
    launch(shader) {
      // Pixels past the row's end might be further than an i32 reaches.
      const fits = (n: number): boolean => n <= columns.output && columns.dilation === 1;
      const pixels = [4, 2].find((n) => fits(n) && vectors >= n * busyThreads(shader)) ?? 1;
      const tiles = divideUp(columns.output, pixels);
      const items = (vectors / columns.output) * tiles;
      const type = typeOf("f32", width);
      const centred = (value: Value, index: string): string => {
        const stored = shader.read(value, index, width);
        return isScaled(value) ? `${type}(${stored} - ${shader.int(zeroPointOf(value))})` : stored;
      };
      const [inputWidth, outputChannels] = [shader.int(columns.input), shader.int(channels)];
      const pixelAt = shader.declare(
        "fn",
        `(y: i32, x: i32, start: i32) -> ${type} {
          let isInside = (u32(y) < u32(${shader.int(rows.input)})) & (u32(x) < u32(${inputWidth}));
          let at = start + select(0, y * ${inputWidth} + x, isInside) * ${shader.int(inputChannels)};
          return select(${type}(), ${centred(input, "at")}, isInside);
        }`,
      );
      const weightAt = shader.declare(
        "fn",
        `(tap: i32, channel: i32) -> ${type} { return ${centred(weights, `tap * ${outputChannels} + channel`)}; }`,
      );
      const taps = range(columns.taps);
      const reach = (pixel: number, tap: number): number =>
        pixel * columns.stride + tap * columns.dilation;
      const reaches = new Set(
        range(pixels).flatMap((pixel) => taps.map((tap) => reach(pixel, tap))),
      );
      const [outputWidth, done] = [
        shader.int(columns.output),
        finisher.declare(shader, "f32", width),
      ];
      const main = `
        let item = group * ${GROUP_THREADS} + thread;
        if (item >= ${shader.int(items)}) { return; }
        ${coordinates(shader, "item", ["image", "row", "tile", "vector"], [rows.output, tiles, channels / width])}
        let channel = vector * ${width};
        let column = tile * ${pixels};
        let start = image * ${shader.int(countOf(input.shape.slice(1)))} + channel / ${multiplier};
        let left = column * ${columns.stride} - ${shader.int(columns.before)};
        ${repeat(pixels, (p) => `var sum${p} = ${type}();`)}
        for (var t = 0; t < ${rows.taps}; t++) {
          let y = row * ${shader.int(rows.stride)} - ${shader.int(rows.before)} + t * ${shader.int(rows.dilation)};
          ${[...reaches].map((dx) => `let x${dx} = ${pixelAt}(y, left + ${dx}, start);`).join("\n")}
          ${taps.map((tap) => `let w${tap} = ${weightAt}(t * ${columns.taps} + ${tap}, channel);`).join("\n")}
          ${repeat(pixels, (p) => `sum${p} = sum${p} + ${taps.map((tap) => `x${reach(p, tap)} * w${tap}`).join(" + ")};`)}
        }
        let first = ((image * ${shader.int(rows.output)} + row) * ${outputWidth} + column) * ${outputChannels} + channel;
        ${forEachSum(pixels, `if (column + r < ${outputWidth}) { ${done}(first + r * ${outputChannels}, channel, sum0); }`)}`;
      return { main, threads: GROUP_THREADS, groups: divideUp(items, GROUP_THREADS) };
    },
  });
}
