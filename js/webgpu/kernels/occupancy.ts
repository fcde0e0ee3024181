/**
 * Threads that keep a GPU busy. With fewer, a kernel waits for memory, so it gives up reuse in
 * registers for more threads, or shares each sum among several.
 */
export const BUSY_THREADS = 32768;

export const GROUP_THREADS = 128;

/** How many threads should share each of `items` sums of `length` terms. A power of two. */
export function splitsFor(items: number, length: number, most = GROUP_THREADS): number {
  let splits = 1;
  while (items * splits < BUSY_THREADS && splits < most && splits * 2 <= length) splits *= 2;
  return splits;
}
