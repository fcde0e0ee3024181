// What both attention kernels read and write, as WGSL functions.
import type { Description } from "../../descriptions.js";
import type { Axis, Shader, Value } from "../../graph/value.js";
import { isAligned, offsetFunction, readAlong, readFour, splitInto } from "../../wgsl/walk.js";
import { asReal, chainCode, type Instruction } from "../expression.js";

/** A matrix for each head, whose lines are queries or keys. */
export interface Matrices {
  value: Value;
  start: number;
  heads: Axis[];
  lines: Axis;
  depth: Axis;
}

export interface Attention extends Omit<Description<"attention">, "query" | "key" | "value"> {
  query: Matrices;
  key: Matrices;
  value: Matrices;
  /** What turns a product into a score, and its other operands. */
  instructions: Instruction[];
  operands: Value[];
}

/** The first peak. It is finite, so that a score of -infinity has a weight of 0 and not NaN. */
export const LEAST_FLOAT = "-0x1.fffffep127";

/** Whether four neighbours of an output row are stored together. */
export function isWide({ output, valueDepth }: Attention): boolean {
  const run = splitInto(output.axes, [valueDepth]);
  return run?.inner[0].stride === 1 && valueDepth % 4 === 0 && isAligned(run.outer);
}

/** The same matrices, read in quads of lines. */
export const transposed = (it: Matrices): Matrices => ({ ...it, lines: it.depth, depth: it.lines });

/**
 * Declares `fn(start, line, quad) -> vec4f`, and `fn(head) -> start`. Past the last line it reads that
 * one again, and past the depth it gives zeros.
 */
export function declareQuads(shader: Shader, matrices: Matrices): [read: string, start: string] {
  const { value, start, heads, lines, depth } = matrices;
  const isStartAligned = start % 4 === 0 && isAligned([...heads, lines]);
  const extent = shader.int(depth.extent);
  const read = shader.declare(
    "fn",
    `(start: i32, line: i32, quad: i32) -> vec4f {
      let at = start + min(line, ${shader.int(lines.extent - 1)}) * ${shader.int(lines.stride)};
      let first = min(4 * quad, (${extent} - 1) & ~3);
      let isInside = 4 * quad ${depth.extent % 4 === 0 ? `< ${extent}` : `+ vec4(0, 1, 2, 3) < vec4(${extent})`};
      return select(vec4f(), ${readFour(shader, value, "at", "first", depth, isStartAligned)}, isInside);
    }`,
  );
  return [read, offsetFunction(shader, heads, start)];
}

/**
 * Declares:
 *   scoreOf(product, i), for the place i in [heads, queries, keys];
 *   weightOf(score, peak);
 *   deliver(line, quad, mixed), for the place `line` in [heads, queries].
 */
export function declareSoftmax(shader: Shader, attention: Attention): void {
  const { scores, beta, instructions, operands, output, valueDepth } = attention;
  const reals = operands.map((operand, n) => {
    const { axes, start } = scores.operands[n + 1];
    return asReal(shader, readAlong(shader, operand, axes, 1, start), operand);
  });
  const placeOf = offsetFunction(shader, output.axes, output.start);
  const width = shader.int(valueDepth);
  const oneByOne = `for (var j = 0; j < min(4, ${width} - 4 * quad); j++) { finish(${placeOf}(at + j), mixed[j]); }`;
  shader.include(`
    fn scoreOf(product: f32, i: i32) -> f32 {
      ${chainCode(shader, instructions, ["opaque(product)", ...reals])}
      return opaque(${beta < 0 ? "-" : ""}last);
    }
    fn weightOf(score: f32, peak: f32) -> f32 {
      return exponential(opaque(score - opaque(peak)) * ${shader.float(Math.abs(beta))});
    }
    fn deliver(line: i32, quad: i32, mixed: vec4f) {
      let at = line * ${width} + 4 * quad;
      ${isWide(attention) ? `if (4 * quad < ${width}) { finish(${placeOf}(at), mixed); }` : oneByOne}
    }`);
}
