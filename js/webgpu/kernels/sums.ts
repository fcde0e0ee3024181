// A thread's sums are the variables sum0, sum1, ..., since an array might not stay in registers.
import { range } from "../graph/value.js";

export const repeat = (count: number, code: (index: number) => string): string =>
  range(count).map(code).join("\n");

/** Runs `body` for each `r`, with sum r in `sum0`. So an epilogue is compiled only once. */
export const forEachSum = (count: number, body: string): string => `
  for (var r = 0; r < ${count}; r++) {
    ${body}
    ${repeat(count - 1, (r) => `sum${r} = sum${r + 1};`)}
  }`;
