// Attention for few queries: a team of threads shares one query's keys, and joins its sums at the end.
import { divideUp, type Launch, range, type Shader } from "../../graph/value.js";
import { coordinates } from "../../wgsl/walk.js";
import { PEAK, sumOf } from "../combiners.js";
import { busyThreads, GROUP_THREADS } from "../occupancy.js";
import { repeat } from "../sums.js";
import { Team } from "../team.js";
import { type Attention, declareQuads, declareSoftmax, LEAST_FLOAT } from "./operands.js";

// A quad is four floats. A thread holds at most this many of a query, and of an output row.
const MAX_QUERY_QUADS = 32;
const MAX_OUTPUT_QUADS = 32;

/** Each part of an output row computes the scores again, which is free on a GPU that is not busy. */
function quadsPerPart(shader: Shader, { heads, queries, keys, valueDepth }: Attention): number {
  const quads = divideUp(valueDepth, 4);
  const threads = heads * queries * Math.min(keys, GROUP_THREADS);
  const spare = Math.floor(busyThreads(shader) / threads);
  const wanted = Math.min(spare, divideUp(quads, 2));
  return divideUp(quads, Math.max(wanted, divideUp(quads, MAX_OUTPUT_QUADS)));
}

export function byRows(shader: Shader, attention: Attention): Launch {
  const { heads, queries, keys, depth, valueDepth } = attention;
  const [quads, count] = [divideUp(depth, 4), quadsPerPart(shader, attention)];
  const team = new Team(shader, divideUp(valueDepth, 4 * count) * heads * queries, keys, false);
  const [[queryAt, queriesOf], [keyAt, keysOf], [valueAt, valuesOf]] = (
    ["query", "key", "value"] as const
  ).map((name) => declareQuads(shader, attention[name]));
  declareSoftmax(shader, attention);

  const readQuery = (n: string): string => `${queryAt}(queries, row, ${n})`;
  const [holdQuery, queryQuad] =
    quads > MAX_QUERY_QUADS ? ["", readQuery] : team.hold("query", quads, readQuery);
  const term = (n: string): string => `terms += ${queryQuad(n)} * ${keyAt}(keys, k, ${n});`;
  const products =
    quads > MAX_QUERY_QUADS
      ? `for (var n = 0; n < ${shader.int(quads)}; n++) { ${term("n")} }`
      : repeat(quads, (n) => term(`${n}`));
  const sums = range(count).map((n) => `sum${n}`);
  return team.launch(`
    ${coordinates(shader, "item", ["part", "head", "row"], [heads, queries])}
    let line = head * ${shader.int(queries)} + row;
    let first = part * ${count};
    let queries = ${queriesOf}(head);
    let keys = ${keysOf}(head);
    let values = ${valuesOf}(head);
    ${holdQuery}
    var peak = f32(${LEAST_FLOAT});
    var total = 0.0;
    ${sums.map((sum) => `var ${sum} = vec4f();`).join(" ")}
    if (!isSpare) { ${team.forEach(`
      ${repeat(count, (n) => `let value${n} = ${valueAt}(values, k, first + ${n});`)}
      var terms = vec4f();
      ${products}
      let score = scoreOf(dot(terms, vec4f(1)), line * ${shader.int(keys)} + k);
      if (score > peak) {
        let fade = select(weightOf(peak, score), 0, total == 0);
        ${["total", ...sums].map((sum) => `${sum} *= fade;`).join(" ")}
        peak = score;
      }
      let weight = weightOf(score, peak);
      total += weight;
      ${repeat(count, (n) => `sum${n} += weight * value${n};`)}`)} }
    let share = weightOf(peak, ${team.combined(PEAK, "peak")});
    let whole = ${team.combined(sumOf("f32"), "total * share")};
    var sums = array(${sums.join(", ")});
    for (var n = 0; n < ${count}; n++) {
      let mixed = ${team.combined(sumOf("f32"), "sums[n] * share", 4)} / whole;
      if (member == 0 && !isSpare) { deliver(line, first + n, mixed); }
      ${team.barrier}
    }`);
}
