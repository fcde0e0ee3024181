// A product whose threads each keep a few rows of four columns in registers, and read their operands
// through the cache. It calls the functions that product.ts declares.
import { divideUp, type Launch, type Shader } from "../../graph/value.js";
import { coordinates } from "../../wgsl/walk.js";
import { forEachSum, repeat } from "../sums.js";
import { type Sizes, stepCode } from "./sizes.js";

export interface Sharing {
  threads: number;
  /** How many rows a thread has, and how many blocks neighbouring threads have. */
  height: number;
  across: number;
  /** How many threads share each sum. They meet in workgroup memory. */
  splits: number;
  /** How many steps' loads a thread waits for together. With 0 it goes tap by tap. */
  unroll: number;
}

/** A thread adds up this many parts of a sum at most. More are added in two rounds. */
const MAX_PARTS = 16;

function tapByTap(shader: Shader, sizes: Sizes, { height, splits }: Sharing): string {
  return `for (var tap = 0; tap < ${sizes.taps}; tap++) {
    ${sizes.skipsTaps ? "if (!isLive(batch, tap)) { continue; }" : ""}
    ${repeat(height, (r) => `let start${r} = startOf(origin${r}, tap);`)}
    for (var k4 = member; k4 < ${shader.int(sizes.quads)}; k4 += ${splits}) {
      let block = blockAt(matrix, tap, k4, n4);
      ${repeat(height, (r) => `sum${r} = accumulate(sum${r}, quadAt(start${r}, k4), block);`)}
    }
  }`;
}

function unrolled(shader: Shader, sizes: Sizes, { height, splits, unroll }: Sharing): string {
  const steps = shader.int(sizes.taps * sizes.quads);
  const load = (n: number): string => `
    ${stepCode(shader, sizes, `first + ${n * splits}`, `_${n}`)}
    let block${n} = blockAt(matrix, tap_${n}, k4_${n}, n4);
    ${repeat(height, (r) => `let quad${n}_${r} = quadAt(startOf(origin${r}, tap_${n}), k4_${n});`)}`;
  const add = (n: number): string =>
    repeat(height, (r) => {
      const sum = `accumulate(sum${r}, quad${n}_${r}, block${n})`;
      return `sum${r} = ${n === 0 ? sum : `select(sum${r}, ${sum}, first + ${n * splits} < ${steps})`};`;
    });
  return `for (var first = member; first < ${steps}; first += ${splits * unroll}) {
    ${repeat(unroll, load)}
    ${repeat(unroll, add)}
  }`;
}

function meeting(shader: Shader, { threads, height, splits }: Sharing): string {
  const teams = threads / splits;
  const parts = shader.declare("var<workgroup>", `: array<Sum, ${threads * height}>;`);
  const total = (first: string, count: number, spacing: number): string => `
    var sum = Sum();
    for (var n = 0; n < ${count}; n++) { sum += ${parts}[${first} + n * ${spacing * teams}]; }`;
  const left = splits > MAX_PARTS ? 8 : splits;
  const firstRound = `
    for (var share = member; share < ${height * left}; share += ${splits}) {
      let at = share / ${left} * ${threads} + share % ${left} * ${teams} + team;
      ${total("at", splits / left, left)}
      ${parts}[at] = sum;
    }
    workgroupBarrier();`;
  return `
    ${repeat(height, (r) => `${parts}[${r * threads} + thread] = sum${r};`)}
    workgroupBarrier();
    ${left < splits ? firstRound : ""}
    for (var r = member; r < ${height} && isWanted; r += ${splits}) {
      ${total(`r * ${threads} + team`, left, 1)}
      deliver(batch, top + r, n4, sum);
    }`;
}

export function inRegisters(shader: Shader, sizes: Sizes, sharing: Sharing): Launch {
  const { batches, rows, blocks } = sizes;
  const { threads, height, across, splits, unroll } = sharing;
  const [bands, tiles] = [divideUp(blocks, across), divideUp(rows, height)];
  const teams = threads / splits;
  const lastRow = shader.int(rows - 1);
  const main = `
    let team = thread % ${teams};
    let member = thread / ${teams};
    ${coordinates(shader, `group * ${teams} + team`, ["batch", "band", "tile", "lane"], [bands, tiles, across])}
    let n4 = band * ${shader.int(across)} + lane;
    let top = tile * ${height};
    let isWanted = batch < ${shader.int(batches)} && n4 < ${shader.int(blocks)};
    ${repeat(height, (r) => `var sum${r} = Sum();`)}
    if (isWanted) {
      let matrix = matrixOf(batch);
      ${repeat(height, (r) => `let origin${r} = originOf(batch, min(top + ${r}, ${lastRow}));`)}
      ${(unroll > 0 ? unrolled : tapByTap)(shader, sizes, sharing)}
      ${splits === 1 ? forEachSum(height, "deliver(batch, top + r, n4, sum0);") : ""}
    }
    ${splits === 1 ? "" : meeting(shader, sharing)}`;
  return { main, threads, groups: divideUp(batches * bands * tiles * across, teams) };
}
