import type { Shader } from "../../graph/value.js";

/** Of a product. `quads` and `blocks` count fours of the depth and of the columns. */
export interface Sizes {
  batches: number;
  rows: number;
  taps: number;
  quads: number;
  blocks: number;
  /** How many vectors a block has. */
  lines: 1 | 4;
  skipsTaps: boolean | undefined;
}

/** A sum's steps are its taps' quads in turn. Declares `tap` and `k4` of one, or of the last. */
export function stepCode(
  shader: Shader,
  { taps, quads }: Sizes,
  step: string,
  suffix = "",
): string {
  const [tap, k4] = [`tap${suffix}`, `k4${suffix}`];
  const bounded = `min(${step}, ${shader.int(taps * quads - 1)})`;
  if (taps === 1) return `let ${tap} = 0; let ${k4} = ${bounded};`;
  // Exact, since there are far fewer than 2^22 steps, and much quicker than a division.
  return `let ${tap} = i32((f32(${bounded}) + 0.5) * ${shader.float(1 / quads)});
    let ${k4} = ${bounded} - ${tap} * ${shader.int(quads)};`;
}
