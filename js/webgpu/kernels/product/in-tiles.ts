// A product whose workgroups stage tiles of both operands in their memory, where each is read many
// times. Narrow weights are widened once, on the way there. It calls what product.ts declares.
import { divideUp, type Launch, type Shader } from "../../graph/value.js";
import { coordinates } from "../../wgsl/walk.js";
import { forEachSum, repeat } from "../sums.js";
import { type Sizes, stepCode } from "./sizes.js";

export interface Tiling {
  /** The threads of a workgroup: along the rows, the blocks, and the steps of the sums. */
  down: number;
  across: number;
  splits: number;
  /** A thread's rows and blocks. */
  height: number;
  breadth: number;
  /** How many steps are staged at once. */
  depth: number;
}

/** How many vectors the two arrays in workgroup memory have. The second also takes split sums. */
export function stagedVectors(tiling: Tiling, lines: number): [left: number, right: number] {
  const { down, across, splits, height, breadth, depth } = tiling;
  const sums = splits > 1 ? down * across * splits * height * breadth : 0;
  return [down * height * depth, Math.max(across * breadth * depth * lines, sums)];
}

export function inTiles(shader: Shader, sizes: Sizes, tiling: Tiling): Launch {
  const { down, across, splits, height, breadth, depth } = tiling;
  const [threads, rows, blocks] = [down * across * splits, down * height, across * breadth];
  const [tilesDown, tilesAcross] = [divideUp(sizes.rows, rows), divideUp(sizes.blocks, blocks)];
  const [leftSize, rightSize] = stagedVectors(tiling, sizes.lines);
  const left = shader.declare("var<workgroup>", `: array<Quad, ${leftSize}>;`);
  const right = shader.declare("var<workgroup>", `: array<Line, ${rightSize}>;`);
  const [steps, allBlocks] = [sizes.taps * sizes.quads, sizes.blocks].map((n) => shader.int(n));
  const [quadLoads, blockLoads] = [rows, blocks].map((side) => divideUp(side * depth, threads));
  const [rowsAtOnce, stepsAtOnce] = [threads / depth, threads / blocks];
  const lines = (line: (j: number) => string): string => repeat(sizes.lines, line);
  // A tile may have fewer parts than there are threads to load them.
  const ifNeeded = (side: number, code: string): string =>
    side * depth < threads ? `if (thread < ${side * depth}) { ${code} }` : code;

  const load = (first: string): string => `{
    ${ifNeeded(
      rows,
      `${stepCode(shader, sizes, `${first} + thread % ${depth}`)}
      ${repeat(quadLoads, (n) => `quad${n} = quadAt(startOf(origin${n}, tap), k4);`)}`,
    )}
    ${repeat(blockLoads, (n) =>
      ifNeeded(
        blocks,
        `{ ${stepCode(shader, sizes, `${first} + ${n * stepsAtOnce} + thread / ${blocks}`)}
          block${n} = blockAt(matrix, tap, k4, loaded); }`,
      ),
    )}
  }`;
  // Past the last step both operands are zeros.
  const storeQuad = (n: number): string =>
    `${left}[${n * threads} + thread] = select(Quad(), quad${n}, first + thread % ${depth} < ${steps});`;
  const storeBlock = (n: number): string => `{
    let step = ${n * stepsAtOnce} + thread / ${blocks};
    ${lines((j) => `${right}[(step * ${sizes.lines} + ${j}) * ${blocks} + thread % ${blocks}] = select(Line(), block${n}[${j}], first + step < ${steps});`)}
  }`;
  const multiply = (k: number): string => `{
    ${repeat(breadth, (c) => `let w${c} = Block(${lines((j) => `${right}[column + ${(k * sizes.lines + j) * blocks + c * across}],`)});`)}
    ${repeat(
      height,
      (r) => `let x${r} = ${left}[row + ${r * down * depth + k}];
      ${repeat(breadth, (c) => `sum${r * breadth + c} = accumulate(sum${r * breadth + c}, x${r}, w${c});`)}`,
    )}
  }`;

  const count = height * breadth;
  const deliver = (sum: string): string => `
    let n4 = side + r % ${breadth} * ${across} + x;
    if (n4 < ${allBlocks}) { deliver(batch, top + r / ${breadth} * ${down} + y, n4, ${sum}); }`;
  const meet = (): string => `
    ${repeat(count, (r) => `${right}[${r * threads} + thread] = bitcast<Line>(sum${r});`)}
    workgroupBarrier();
    for (var r = z; r < ${count}; r += ${splits}) {
      var sum = Sum();
      ${repeat(splits, (n) => `sum += bitcast<Sum>(${right}[r * ${threads} + ${n * down * across} + y * ${across} + x]);`)}
      ${deliver("sum")}
    }`;

  const main = `
    ${coordinates(shader, "group", ["batch", "tileDown", "tileAcross"], [tilesDown, tilesAcross])}
    let top = tileDown * ${rows};
    let side = tileAcross * ${blocks};
    let x = i32(local % ${across});
    let y = i32(local / ${across} % ${down});
    let z = i32(local / ${across * down});
    let row = y * ${depth} + z * ${depth / splits};
    let column = z * ${(depth / splits) * sizes.lines * blocks} + x;
    let matrix = matrixOf(batch);
    let loaded = min(side + thread % ${blocks}, ${allBlocks} - 1);
    ${repeat(quadLoads, (n) => `let origin${n} = originOf(batch, min(top + ${n * rowsAtOnce} + thread / ${depth}, ${shader.int(sizes.rows - 1)})); var quad${n}: Quad;`)}
    ${repeat(blockLoads, (n) => `var block${n}: Block;`)}
    ${repeat(count, (r) => `var sum${r} = Sum();`)}
    ${load("0")}
    for (var first = 0; first < ${steps}; first += ${depth}) {
      ${ifNeeded(rows, repeat(quadLoads, storeQuad))}
      ${ifNeeded(blocks, repeat(blockLoads, storeBlock))}
      workgroupBarrier();
      ${/* The next tiles are on their way while these are multiplied. */ load(`first + ${depth}`)}
      ${repeat(depth / splits, multiply)}
      workgroupBarrier();
    }
    ${splits === 1 ? forEachSum(count, deliver("sum0")) : meet()}`;
  return { main, threads, groups: sizes.batches * tilesDown * tilesAcross };
}
