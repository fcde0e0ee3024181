// Chooses how threads share a product.
import { divideUp, type Launch, type Shader } from "../../graph/value.js";
import { GROUP_THREADS, splitsFor } from "../occupancy.js";
import { inRegisters, type Sharing } from "./in-registers.js";
import { inTiles, stagedVectors, type Tiling } from "./in-tiles.js";
import type { Sizes } from "./sizes.js";

/** From the most reuse to the least, each with the fewest workgroups that it pays with. */
const TILINGS: (Tiling & { groups: number })[] = [
  { down: 8, across: 8, splits: 1, height: 8, breadth: 2, depth: 4, groups: 1024 },
  { down: 8, across: 16, splits: 1, height: 8, breadth: 1, depth: 8, groups: 200 },
  { down: 8, across: 16, splits: 1, height: 4, breadth: 1, depth: 8, groups: 128 },
  // For few columns.
  { down: 16, across: 8, splits: 1, height: 8, breadth: 1, depth: 4, groups: 160 },
  { down: 32, across: 4, splits: 1, height: 4, breadth: 1, depth: 4, groups: 160 },
  // For few outputs with long sums.
  { down: 4, across: 8, splits: 8, height: 4, breadth: 1, depth: 32, groups: 48 },
];

/** With fewer multiplications, the barriers cost more than the reuse gains. */
const LEAST_TILED_WORK = 5e7;

function tilingOf({ features }: Shader, sizes: Sizes): Tiling | undefined {
  const { batches, rows, taps, quads, blocks, lines, skipsTaps } = sizes;
  const steps = taps * quads;
  const work = batches * rows * (4 * steps) * (4 * blocks);
  if (features.isSoftware || skipsTaps || work < LEAST_TILED_WORK) return undefined;
  return TILINGS.find((tiling) => {
    const [height, width] = [tiling.down * tiling.height, tiling.across * tiling.breadth];
    const [left, right] = stagedVectors(tiling, lines);
    const groups = batches * divideUp(rows, height) * divideUp(blocks, width);
    const isFull = rows >= height && blocks >= width && steps >= 4 * tiling.depth;
    return isFull && groups >= tiling.groups && 16 * (left + right) <= features.groupBytes;
  });
}

/** One row reuses nothing, and is bound by how many loads of weights are under way at once. */
function sharingOf(shader: Shader, sizes: Sizes): Sharing {
  const { batches, rows, taps, quads, blocks, skipsTaps } = sizes;
  const isFlat = !skipsTaps && !shader.features.isSoftware;
  const steps = isFlat ? taps * quads : quads;
  const height = [4, 2].find((n) => rows >= n) ?? 1;
  const items = batches * divideUp(rows, height) * blocks;
  const threads = rows === 1 && isFlat ? 256 : GROUP_THREADS;
  const splits = splitsFor(shader, items / 2, steps / 2, rows === 1 ? 128 : 32);
  const across = Math.min(blocks <= 16 ? blocks : 8, threads / splits);
  const unroll = isFlat ? Math.min(divideUp(steps, splits), 2) : 0;
  return { threads, height, across, splits, unroll };
}

export function schedule(shader: Shader, sizes: Sizes): Launch {
  const tiling = tilingOf(shader, sizes);
  return tiling
    ? inTiles(shader, sizes, tiling)
    : inRegisters(shader, sizes, sharingOf(shader, sizes));
}
