import type { Shader } from "../graph/value.js";

export const GROUP_THREADS = 128;

/**
 * How many threads keep an adapter busy. With fewer, a GPU waits for memory, so a kernel gives up
 * reuse in registers for more threads, or shares each sum among several.
 */
export const busyThreads = ({ features }: Shader): number => (features.isSoftware ? 1 : 32768);

/** How many threads should share each of `items` sums of `length` terms. A power of two. */
export function splitsFor(
  shader: Shader,
  items: number,
  length: number,
  most = GROUP_THREADS,
): number {
  let splits = 1;
  while (items * splits < busyThreads(shader) && splits < most && splits * 2 <= length) splits *= 2;
  return splits;
}
