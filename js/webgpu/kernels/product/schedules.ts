// Two ways for threads to share a product. Both call the functions that product.ts declares.
import { divideUp, type Launch, type Shader } from "../../graph/value.js";
import { coordinates } from "../../wgsl/walk.js";
import { busyThreads, GROUP_THREADS, splitsFor } from "../occupancy.js";
import { forEachSum, repeat } from "../sums.js";

/** `quads` and `blocks` count fours of the depth and of the columns. */
export interface Sizes {
  batches: number;
  rows: number;
  taps: number;
  quads: number;
  blocks: number;
  skipsTaps: boolean | undefined;
}

const MAX_SPLITS = 32;
const SKIP_TAP = "if (!isLive(batch, tap)) { continue; }";

/**
 * A thread keeps a few rows of four columns in registers, and reads its operands through the cache.
 * Where that leaves too few threads, several share each sum and meet in workgroup memory.
 */
function inRegisters(
  shader: Shader,
  { batches, rows, taps, quads, blocks, skipsTaps }: Sizes,
): Launch {
  const across = blocks <= 16 ? blocks : 8;
  const bands = divideUp(blocks, across);
  const itemsOf = (height: number): number => batches * divideUp(rows, height) * bands * across;
  const splitsOf = (height: number): number =>
    splitsFor(shader, itemsOf(height), quads / (taps > 1 ? 1 : 2), MAX_SPLITS);
  const height =
    [4, 2].find((n) => rows >= n && itemsOf(n) * splitsOf(n) >= busyThreads(shader)) ?? 1;
  const [items, splits] = [itemsOf(height), splitsOf(height)];
  const teams = GROUP_THREADS / splits;
  const lastRow = shader.int(rows - 1);

  const meet = (): string => {
    const parts = shader.declare("var<workgroup>", `: array<Sum, ${GROUP_THREADS * height}>;`);
    return `
      ${repeat(height, (r) => `${parts}[${r * GROUP_THREADS} + thread] = sum${r};`)}
      workgroupBarrier();
      for (var r = member; r < ${height} && isWanted; r += ${splits}) {
        var sum = Sum();
        for (var n = 0; n < ${splits}; n++) { sum += ${parts}[r * ${GROUP_THREADS} + n * ${teams} + team]; }
        deliver(batch, top + r, n4, sum);
      }`;
  };
  const main = `
    let team = thread % ${teams};
    let member = thread / ${teams};
    ${coordinates(shader, `group * ${teams} + team`, ["batch", "band", "tile", "lane"], [bands, divideUp(rows, height), across])}
    let n4 = band * ${shader.int(across)} + lane;
    let top = tile * ${height};
    let isWanted = batch < ${shader.int(batches)} && n4 < ${shader.int(blocks)};
    ${repeat(height, (r) => `var sum${r} = Sum();`)}
    if (isWanted) {
      let matrix = matrixOf(batch);
      ${repeat(height, (r) => `let origin${r} = originOf(batch, min(top + ${r}, ${lastRow}));`)}
      for (var tap = 0; tap < ${taps}; tap++) {
        ${skipsTaps ? SKIP_TAP : ""}
        ${repeat(height, (r) => `let start${r} = startOf(origin${r}, tap);`)}
        for (var k4 = member; k4 < ${shader.int(quads)}; k4 += ${splits}) {
          let block = blockAt(matrix, tap, k4, n4);
          ${repeat(height, (r) => `sum${r} = accumulate(sum${r}, quadAt(start${r}, k4), block);`)}
        }
      }
      ${splits === 1 ? forEachSum(height, "deliver(batch, top + r, n4, sum0);") : ""}
    }
    ${splits === 1 ? "" : meet()}`;
  return { main, threads: GROUP_THREADS, groups: divideUp(items, teams) };
}

const TILE = { rows: 64, blocks: 16, quads: 8 };

/** A workgroup stages tiles of both operands in its memory, and a thread keeps 8 x 4 of the sums. */
function inTiles(shader: Shader, { batches, rows, taps, quads, blocks, skipsTaps }: Sizes): Launch {
  const [tilesDown, tilesAcross] = [divideUp(rows, TILE.rows), divideUp(blocks, TILE.blocks)];
  const height = (TILE.rows * TILE.blocks) / GROUP_THREADS;
  const rowsAtOnce = GROUP_THREADS / TILE.quads;
  const loads = TILE.rows / rowsAtOnce;
  const left = shader.declare("var<workgroup>", `: array<Quad, ${TILE.rows * TILE.quads}>;`);
  const right = shader.declare("var<workgroup>", `: array<Block, ${TILE.quads * TILE.blocks}>;`);
  const [allQuads, allBlocks, lastRow] = [quads, blocks, rows - 1].map((n) => shader.int(n));
  const main = `
    ${coordinates(shader, "group", ["batch", "down", "across"], [tilesDown, tilesAcross])}
    let top = down * ${TILE.rows};
    let lane = thread % ${TILE.blocks};
    let line = thread / ${TILE.blocks};
    let n4 = across * ${TILE.blocks} + lane;
    let matrix = matrixOf(batch);
    ${repeat(loads, (n) => `let origin${n} = originOf(batch, min(top + ${n * rowsAtOnce} + thread / ${TILE.quads}, ${lastRow}));`)}
    ${repeat(height, (r) => `var sum${r} = Sum();`)}
    for (var tap = 0; tap < ${taps}; tap++) {
      ${skipsTaps ? SKIP_TAP : ""}
      ${repeat(loads, (n) => `let start${n} = startOf(origin${n}, tap);`)}
      for (var first = 0; first < ${allQuads}; first += ${TILE.quads}) {
        let k4 = min(first + thread % ${TILE.quads}, ${allQuads} - 1);
        ${repeat(loads, (n) => `${left}[${n * GROUP_THREADS} + thread] = quadAt(start${n}, k4);`)}
        ${right}[thread] = blockAt(matrix, tap, min(first + line, ${allQuads} - 1), min(n4, ${allBlocks} - 1));
        workgroupBarrier();
        for (var k = 0; k < min(${TILE.quads}, ${allQuads} - first); k++) {
          let block = ${right}[k * ${TILE.blocks} + lane];
          ${repeat(height, (r) => `sum${r} = accumulate(sum${r}, ${left}[(line * ${height} + ${r}) * ${TILE.quads} + k], block);`)}
        }
        workgroupBarrier();
      }
    }
    if (n4 >= ${allBlocks}) { return; }
    ${forEachSum(height, `deliver(batch, top + line * ${height} + r, n4, sum0);`)}`;
  return { main, threads: GROUP_THREADS, groups: batches * tilesDown * tilesAcross };
}

export function schedule(shader: Shader, sizes: Sizes): Launch {
  const { batches, rows, quads, blocks } = sizes;
  const fillsTiles = rows >= TILE.rows && blocks >= TILE.blocks && quads >= 2 * TILE.quads;
  const threads = (batches * rows * blocks * GROUP_THREADS) / (TILE.rows * TILE.blocks);
  // In software, workgroup memory is no faster than any other, and barriers are slow.
  const pays = fillsTiles && threads >= busyThreads(shader) && !shader.features.isSoftware;
  return (pays ? inTiles : inRegisters)(shader, sizes);
}
