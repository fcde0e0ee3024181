// Chooses how threads share a product.
import { divideUp, type Launch, type Shader } from "../../graph/value.js";
import { busyThreads, GROUP_THREADS, splitsFor } from "../occupancy.js";
import { inRegisters, type Sharing } from "./in-registers.js";
import { inTiles } from "./in-tiles.js";
import type { Sizes } from "./sizes.js";

function sharingOf(shader: Shader, { batches, rows, taps, quads, blocks, skipsTaps }: Sizes): Sharing {
  const across = blocks <= 16 ? blocks : 8;
  const isFlat = !skipsTaps && !shader.features.isSoftware;
  const steps = isFlat ? taps * quads : quads;
  const itemsOf = (height: number): number =>
    batches * divideUp(rows, height) * divideUp(blocks, across) * across;
  const splitsOf = (height: number): number => splitsFor(shader, itemsOf(height), steps / 2, 32);
  const height =
    [4, 2].find((n) => rows >= n && itemsOf(n) * splitsOf(n) >= busyThreads(shader)) ?? 1;
  const splits = splitsOf(height);
  const unroll = isFlat ? Math.min(divideUp(steps, splits), height === 4 ? 2 : 4) : 0;
  return { threads: GROUP_THREADS, height, across, splits, unroll };
}

export function schedule(shader: Shader, sizes: Sizes): Launch {
  const tune = (globalThis as any).TUNE?.product?.(sizes);
  if (tune) return "down" in tune ? inTiles(shader, sizes, tune) : inRegisters(shader, sizes, tune);
  const { batches, rows, taps, quads, blocks } = sizes;
  if (!shader.features.isSoftware && !sizes.skipsTaps && rows >= 32 && blocks >= 8 && taps * quads >= 32) {
    const tiles = (r: number, b: number): number => batches * divideUp(rows, r) * divideUp(blocks, b);
    if (blocks >= 16 && tiles(64, 16) >= 128)
      return inTiles(shader, sizes, { down: 8, across: 16, splits: 1, height: 8, breadth: 1, depth: 8 });
    if (tiles(32, 8) >= 48)
      return inTiles(shader, sizes, { down: 8, across: 8, splits: 4, height: 4, breadth: 1, depth: 16 });
  }
  return inRegisters(shader, sizes, sharingOf(shader, sizes));
}
