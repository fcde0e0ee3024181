// softmax(scores(query x key^T)) x value, with no score matrix in memory. Each thread keeps the
// greatest score so far, and rescales its sums when that grows: the online softmax of Milakov and
// Gimelshein (2018), as FlashAttention uses it.
import type { Description } from "../descriptions.js";
import type { Lower } from "../graph/op.js";
import {
  type Axis,
  computed,
  decline,
  divideUp,
  isUniform,
  range,
  type Shader,
  type Value,
  type View,
} from "../graph/value.js";
import { PEAK, sumOf } from "../kernels/combiners.js";
import { MAX_INPUTS } from "../kernels/elementwise.js";
import { asReal, chainCode } from "../kernels/expression.js";
import { Team } from "../kernels/team.js";
import {
  axesOf,
  coordinates,
  isAligned,
  offsetFunction,
  readAlong,
  readFour,
  splitInto,
} from "../wgsl/walk.js";
import { instructionsOf, perTensor } from "./formulas.js";
import { viewOf } from "./views.js";

type Attention = Description<"attention">;

// A quad is four floats. A thread holds at most this many of a query, and of an output row.
const MAX_QUERY_QUADS = 16;
const MAX_OUTPUT_QUADS = 32;

/** The first peak. It is finite, so that a score of -infinity has a weight of 0 and not NaN. */
const LEAST_FLOAT = "-0x1.fffffep127";

/** A matrix for each head, whose lines are queries or keys. */
interface Matrices {
  value: Value;
  start: number;
  heads: Axis[];
  lines: Axis;
  depth: Axis;
}

/** `view` walks the heads and then `shape`. If that has no two strides, it is copied in order. */
function matricesOf(value: Value, view: View, heads: number, shape: number[]): Matrices {
  const split = splitInto(view.axes, shape);
  if (split) {
    const [lines, depth] = split.inner;
    return { value, start: view.start, heads: split.outer, lines, depth };
  }
  const [head, lines, depth] = axesOf([heads, ...shape]);
  return { value: viewOf(value, view), start: 0, heads: [head], lines, depth };
}

/** Declares `${name}s` as where this head's matrix is. It gives a function that reads a quad. */
function quadsOf(
  shader: Shader,
  name: string,
  { value, start, heads, lines, depth }: Matrices,
): [declaration: string, read: (line: string, quad: string | number) => string] {
  const isStartAligned = start % 4 === 0 && isAligned([...heads, lines]);
  const read = shader.declare(
    "fn",
    `(start: i32, quad: i32) -> vec4f { return ${readFour(shader, value, "start", "4 * quad", depth, isStartAligned)}; }`,
  );
  const stride = shader.int(lines.stride);
  return [
    `let ${name} = ${offsetFunction(shader, heads, start)}(head);`,
    (line, quad) => `${read}(${name} + ${line} * ${stride}, ${quad})`,
  ];
}

/** Declares a function from a product, and its place in [heads, queries, keys], to its score. */
function scoreFunction(shader: Shader, { scores, beta }: Attention, operands: Value[]): string {
  const reals = operands.map((operand, n) => {
    const { axes, start } = scores.operands[n + 1];
    return asReal(shader, readAlong(shader, operand, axes, 1, start), operand);
  });
  return shader.declare(
    "fn",
    `(product: f32, i: i32) -> f32 {
      ${chainCode(shader, instructionsOf(scores), ["opaque(product)", ...reals])}
      return opaque(${beta < 0 ? "-" : ""}last);
    }`,
  );
}

/** Statements for before the loop over keys, and for inside it. They leave the terms in `terms`. */
function productCode(shader: Shader, query: Matrices, key: Matrices): [string, string] {
  const { extent } = query.depth;
  const quads = divideUp(extent, 4);
  const [queries, queryAt] = quadsOf(shader, "queries", query);
  const [keys, keyAt] = quadsOf(shader, "keys", key);
  const term = (own: string, quad: string | number): string => {
    const product = `${own} * ${keyAt("k", quad)}`;
    if (extent % 4 === 0) return `terms += ${product};`;
    return `terms += select(vec4f(), ${product}, 4 * ${quad} + vec4(0, 1, 2, 3) < vec4(${extent}));`;
  };
  if (quads > MAX_QUERY_QUADS) {
    const each = term(queryAt("row", "n"), "n");
    return [queries + keys, `for (var n = 0; n < ${shader.int(quads)}; n++) { ${each} }`];
  }
  const held = range(quads).map((n) => `let query${n} = ${queryAt("row", n)};`);
  const terms = range(quads).map((n) => term(`query${n}`, n));
  return [queries + keys + held.join("\n"), terms.join("\n")];
}

export const attention: Lower = (op) => {
  const description = op.description("attention");
  const { heads, queries, keys, depth, valueDepth, beta, output } = description;
  const query = matricesOf(op.input(0), description.query, heads, [queries, depth]);
  const key = matricesOf(op.input(1), description.key, heads, [keys, depth]);
  const columns = matricesOf(op.input(2), description.value, heads, [valueDepth, keys]);
  const value = { ...columns, lines: columns.depth, depth: columns.lines };
  const operands = range(op.inputCount - 3).map((n) => perTensor(op.input(n + 3)));
  const inputs = [query.value, key.value, value.value, ...operands];
  if (new Set(inputs.map(({ data }) => data).filter((it) => !isUniform(it))).size > MAX_INPUTS) {
    decline(`it has more than ${MAX_INPUTS} inputs`);
  }

  // Each part of a long output row computes the scores again.
  const parts = divideUp(valueDepth, 4 * MAX_OUTPUT_QUADS);
  const sums = range(divideUp(valueDepth, 4 * parts)).map((n) => `sum${n}`);
  const run = splitInto(output.axes, [valueDepth]);
  const isWide = run?.inner[0].stride === 1 && valueDepth % 4 === 0 && isAligned(run.outer);

  return computed(op.output, {
    role: "layer",
    inputs,
    width: isWide ? 4 : 1,
    work: heads * queries * keys * (depth + valueDepth),
    launch(shader) {
      const team = new Team(shader, parts * heads * queries, keys, false);
      const [beforeProducts, products] = productCode(shader, query, key);
      const [values, valueAt] = quadsOf(shader, "values", value);
      const score = scoreFunction(shader, description, operands);
      const weightOf = shader.declare(
        "fn",
        `(score: f32, peak: f32) -> f32 { return exponential(opaque(score - opaque(peak)) * ${shader.float(Math.abs(beta))}); }`,
      );
      const placeOf = offsetFunction(shader, output.axes, output.start);
      const width = shader.int(valueDepth);
      const deliver = isWide
        ? `if (column < ${width}) { finish(${placeOf}(line * ${width} + column), mixed); }`
        : `for (var j = 0; j < min(4, ${width} - column); j++) { finish(${placeOf}(line * ${width} + column + j), mixed[j]); }`;
      return team.launch(`
        ${coordinates(shader, "item", ["part", "head", "row"], [heads, queries])}
        let line = head * ${shader.int(queries)} + row;
        let first = part * ${sums.length};
        ${beforeProducts} ${values}
        var peak = f32(${LEAST_FLOAT});
        var total = 0.0;
        ${sums.map((sum) => `var ${sum} = vec4f();`).join(" ")}
        if (!isSpare) { ${team.forEach(`
          var terms = vec4f();
          ${products}
          let score = ${score}(dot(terms, vec4f(1)), line * ${shader.int(keys)} + k);
          if (score > peak) {
            let fade = select(${weightOf}(peak, score), 0, total == 0);
            ${["total", ...sums].map((sum) => `${sum} *= fade;`).join(" ")}
            peak = score;
          }
          let weight = ${weightOf}(score, peak);
          total += weight;
          ${sums.map((sum, n) => `${sum} += weight * ${valueAt("k", `first + ${n}`)};`).join("\n")}`)} }
        let share = ${weightOf}(peak, ${team.combined(PEAK, "peak")});
        let whole = ${team.combined(sumOf("f32"), "total * share")};
        var sums = array(${sums.join(", ")});
        for (var n = 0; n < ${sums.length}; n++) {
          let mixed = ${team.combined(sumOf("f32"), "sums[n] * share", 4)} / whole;
          let column = 4 * (first + n);
          if (member == 0 && !isSpare) { ${deliver} }
          ${team.barrier}
        }`);
    },
  });
};
