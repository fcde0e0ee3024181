// Attention for many queries, as FlashAttention does it (Dao and others, 2022): a workgroup keeps a
// tile of queries, and meets the keys and values in tiles, all staged in its memory. A thread has a
// few rows: first their scores for four keys, and then a few quads of their outputs.
import { divideUp, type Launch, range, type Shader } from "../../graph/value.js";
import { lanes } from "../../wgsl/storage.js";
import { coordinates } from "../../wgsl/walk.js";
import { forEachSum, repeat } from "../sums.js";
import {
  type Attention,
  declareQuads,
  declareSoftmax,
  LEAST_FLOAT,
  type Matrices,
  transposed,
} from "./operands.js";

export interface Tiling {
  /** The threads of a workgroup, along the queries and along the keys. A tile has 4 x `across` keys. */
  down: number;
  across: number;
  /** A thread's rows. */
  height: number;
}

/** The vectors of each array in workgroup memory. */
export function stagedVectors({ depth, valueDepth }: Attention, { down, across, height }: Tiling) {
  const [quads, valueQuads] = [divideUp(depth, 4), divideUp(valueDepth, 4 * across) * across];
  return {
    queries: down * height * quads,
    // The keys, and then the values in their place.
    matrix: 4 * across * Math.max(quads | 1, valueQuads),
    weights: down * height * across,
    peaks: down * across * divideUp(height, 4),
  };
}

export function inTiles(shader: Shader, attention: Attention, tiling: Tiling): Launch {
  const { heads, queries, keys, depth, valueDepth, query, key, value } = attention;
  const { down, across, height } = tiling;
  const [threads, rows, span] = [down * across, down * height, 4 * across];
  const [quads, breadth] = [divideUp(depth, 4), divideUp(valueDepth, span)];
  // An odd pitch puts neighbouring threads' keys in different banks.
  const [keyPitch, valuePitch] = [quads | 1, breadth * across];
  const tiles = divideUp(queries, rows);
  for (const [name, size] of Object.entries(stagedVectors(attention, tiling))) {
    shader.include(`var<workgroup> ${name}: array<vec4f, ${size}>;`);
  }
  declareSoftmax(shader, attention);
  const [allQueries, allKeys] = [queries, keys].map((n) => shader.int(n));

  /** Statements that find a head's matrix, fetch a tile of it into registers, and store that. */
  const staging = (name: string, matrices: Matrices, lineQuads: number, pitch: number) => {
    // Where the keys are neighbours in memory, a thread turns a square of four by four.
    const turns = matrices.lines.stride === 1 && matrices.depth.stride !== 1;
    const [read, startOf] = declareQuads(shader, turns ? transposed(matrices) : matrices);
    const items = (turns ? across : span) * lineQuads;
    const each = (code: (n: number) => string): string =>
      repeat(divideUp(items, threads), (n) => {
        const [item, minor] = [`(local + ${n * threads})`, turns ? across : lineQuads];
        const [inner, outer] = [`i32(${item} % ${minor})`, `i32(${item} / ${minor})`];
        return `${(n + 1) * threads > items ? `if (${item} < ${items})` : ""} {
          let line = ${turns ? `4 * ${inner}` : outer}; let quad = ${turns ? outer : inner}; ${code(n)} }`;
      });
    const square = (first: string): string =>
      `mat4x4f(${repeat(4, (j) => `${read}(${name}, 4 * quad + ${j}, (${first} + line) / 4),`)})`;
    const inDepth = (quad: string): string =>
      `select(vec4f(), ${quad}, 4 * quad + vec4(0, 1, 2, 3) < vec4(${matrices.depth.extent}))`;
    const put = (j: number, quad: string): string =>
      `matrix[(line + ${j}) * ${pitch} + quad] = ${quad};`;
    return {
      declare: `let ${name} = ${startOf}(head);
        ${repeat(divideUp(items, threads), (n) => `var ${name}${n}: ${turns ? "mat4x4f" : "vec4f"};`)}`,
      fetch: (first: string) =>
        each(
          (n) =>
            `${name}${n} = ${turns ? square(first) : `${read}(${name}, ${first} + line, quad)`};`,
        ),
      store: each((n) =>
        turns
          ? repeat(4, (j) => put(j, inDepth(`transpose(${name}${n})[${j}]`)))
          : put(0, `select(vec4f(), ${name}${n}, first + line < ${allKeys})`),
      ),
    };
  };
  const keyTile = staging("key", key, quads, keyPitch);
  const valueTile = staging("value", value, valuePitch, valuePitch);
  const [queryAt, queriesOf] = declareQuads(shader, query);
  const eachRow = (code: (r: number) => string): string => repeat(height, code);
  const eachSum = (code: (sum: string, r: number, c: number) => string): string =>
    eachRow((r) => repeat(breadth, (c) => code(`sum${r * breadth + c}`, r, c)));

  /** Combines `own` of each row among the threads that share it, into `${name}${r}`. */
  const acrossRow = (
    name: string,
    own: string,
    combine: (a: string, b: string) => string,
  ): string => {
    const groups = divideUp(height, 4);
    const at = (g: number, x: string): string => `peaks[(${g * down} + y) * ${across} + ${x}]`;
    const mine = (g: number): string => lanes(4, (j) => `${own}${Math.min(4 * g + j, height - 1)}`);
    const all = (g: number): string =>
      range(across)
        .map((x) => at(g, `${x}`))
        .reduce(combine);
    return `${repeat(groups, (g) => `${at(g, "x")} = ${mine(g)};`)}
      workgroupBarrier();
      ${repeat(groups, (g) => `let ${name}s${g} = ${all(g)};`)}
      ${eachRow((r) => `let ${name}${r} = ${name}s${r >> 2}[${r & 3}];`)}`;
  };

  // A thread's keys are x, x + across, and so on, and so are the four lanes of its weights.
  const products = (n: number): string => `{
    ${repeat(4, (j) => `let k${j} = matrix[x * ${keyPitch} + ${j * across * keyPitch + n}];`)}
    let w = transpose(mat4x4f(k0, k1, k2, k3));
    ${eachRow((r) => `{ let q = queries[y * ${quads} + ${r * down * quads + n}]; s${r} = s${r} + w[0] * q.x + w[1] * q.y + w[2] * q.z + w[3] * q.w; }`)}
  }`;
  const scores = (r: number): string => `
    let place${r} = (head * ${allQueries} + min(top + y + ${r * down}, ${allQueries} - 1)) * ${allKeys};
    s${r} = select(vec4(-infinity()), ${lanes(4, (j) => `scoreOf(s${r}[${j}], place${r} + columns[${j}])`)}, isInside);
    let best${r} = max(max(max(s${r}.x, s${r}.y), max(s${r}.z, s${r}.w)), peak${r});`;
  const weigh = (r: number): string => `
    let fade${r} = select(weightOf(peak${r}, top${r}), 0, peak${r} == ${LEAST_FLOAT} && top${r} > peak${r});
    peak${r} = top${r};
    let p${r} = select(vec4f(), ${lanes(4, (j) => `weightOf(s${r}[${j}], top${r})`)}, isInside);
    total${r} = total${r} * fade${r} + dot(p${r}, vec4f(1));
    weights[(y + ${r * down}) * ${across} + x] = p${r};`;
  const mix = (n: number): string => `{
    ${repeat(breadth, (c) => repeat(4, (j) => `let v${c}_${j} = matrix[x + ${(n + j * across) * valuePitch + c * across}];`))}
    ${eachRow((r) => `let w${r} = weights[y * ${across} + ${r * down * across + n}];`)}
    ${eachSum((sum, r, c) => `${sum} = ${sum} ${repeat(4, (j) => `+ v${c}_${j} * w${r}[${j}]`)};`)}
  }`;

  const main = `
    ${coordinates(shader, "group", ["head", "tile"], [tiles])}
    let top = tile * ${rows};
    let x = i32(local % ${across});
    let y = i32(local / ${across});
    ${keyTile.declare} ${valueTile.declare} ${keyTile.fetch("0")}
    for (var n = thread; n < ${rows * quads}; n += ${threads}) {
      queries[n] = ${queryAt}(${queriesOf}(head), top + n / ${quads}, n % ${quads});
    }
    ${eachRow((r) => `var peak${r} = f32(${LEAST_FLOAT}); var total${r} = 0.0;`)}
    ${eachSum((sum) => `var ${sum} = vec4f();`)}
    for (var first = 0; first < ${allKeys}; first += ${span}) {
      ${keyTile.store}
      workgroupBarrier();
      ${valueTile.fetch("first")}
      ${eachRow((r) => `var s${r} = vec4f();`)}
      ${repeat(quads, products)}
      let wanted = first + x + vec4(0, 1, 2, 3) * ${across};
      let isInside = wanted < vec4(${allKeys});
      let columns = min(wanted, vec4(${allKeys} - 1));
      ${eachRow(scores)}
      ${acrossRow("top", "best", (a, b) => `max(${a}, ${b})`)}
      ${valueTile.store}
      ${eachRow(weigh)}
      ${eachSum((sum, r) => `${sum} *= fade${r};`)}
      workgroupBarrier();
      ${keyTile.fetch(`first + ${span}`)}
      ${repeat(across, mix)}
      workgroupBarrier();
    }
    ${acrossRow("whole", "total", (a, b) => `${a} + ${b}`)}
    ${eachSum((sum, r) => `${sum} /= whole${r};`)}
    ${forEachSum(
      height * breadth,
      `let row = top + y + r / ${breadth} * ${down};
      if (row < ${allQueries}) { deliver(head * ${allQueries} + row, x + r % ${breadth} * ${across}, sum0); }`,
    )}`;
  return { main, threads, groups: heads * tiles };
}
