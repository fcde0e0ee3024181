// Chooses how threads share a product.
import { divideUp, type Launch, type Shader } from "../../graph/value.js";
import { busyThreads, GROUP_THREADS, splitsFor } from "../occupancy.js";
import { inRegisters, type Sharing } from "./in-registers.js";
import { inTiles, stagedVectors, type Tiling } from "./in-tiles.js";
import type { Sizes } from "./sizes.js";

const TILINGS: (Tiling & { least: number })[] = [
  { down: 8, across: 8, splits: 1, height: 8, breadth: 2, depth: 4, least: 1024 },
  { down: 8, across: 16, splits: 1, height: 8, breadth: 1, depth: 8, least: 200 },
  { down: 8, across: 16, splits: 1, height: 4, breadth: 1, depth: 8, least: 128 },
  { down: 16, across: 8, splits: 1, height: 8, breadth: 1, depth: 4, least: 160 },
  { down: 32, across: 4, splits: 1, height: 4, breadth: 1, depth: 4, least: 160 },
  { down: 4, across: 8, splits: 8, height: 4, breadth: 1, depth: 32, least: 48 },
];

function tilingOf({ features }: Shader, sizes: Sizes): Tiling | undefined {
  const { batches, rows, taps, quads, blocks, lines, skipsTaps } = sizes;
  const steps = taps * quads;
  if (features.isSoftware || skipsTaps || 16 * batches * rows * steps * blocks < 5e7) return;
  return TILINGS.find((tiling) => {
    const [height, width] = [tiling.down * tiling.height, tiling.across * tiling.breadth];
    const [left, right] = stagedVectors(tiling, lines);
    const groups = batches * divideUp(rows, height) * divideUp(blocks, width);
    const isFull = rows >= height && blocks >= width && steps >= 4 * tiling.depth;
    return isFull && groups >= tiling.least && 16 * (left + right) <= features.groupBytes;
  });
}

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
  const tune = (globalThis as any).TUNE?.product?.(sizes, shader);
  if (tune) return "down" in tune ? inTiles(shader, sizes, tune) : inRegisters(shader, sizes, tune);
  const tiling = tilingOf(shader, sizes);
  return tiling
    ? inTiles(shader, sizes, tiling)
    : inRegisters(shader, sizes, sharingOf(shader, sizes));
}
