// How many rows a prefill step feeds, and how long the cache is.

/** A cache starts with room for a short talk. It then doubles, since each length is compiled anew. */
export const FIRST_CACHE_LENGTH = 256;
/** Fewer tokens are decoded one by one, which takes less time than compiling a prefill for them. */
const FEWEST_OWN_ROWS = 4;

/** The sizes that a file was exported with. */
export interface FileSizes {
  /** The rows of each prefill signature, from the fewest. */
  prefillRows: readonly number[];
  cacheLength: number;
  /** Whether every prefill may be fed fewer rows. */
  hasOpenRows: boolean;
  /** Whether the cache may be shorter. */
  hasOpenCache: boolean;
}

export interface PrefillSize {
  /** Which of `prefillRows` runs. */
  signature: number;
  /** The rows that it is fed. Those that the tokens do not fill are padding. */
  rows: number;
}

/**
 * The step that reads the next of `count` tokens, from the position `start`. Undefined leaves the
 * next token to a decode step.
 */
export function prefillSize(
  { prefillRows, cacheLength, hasOpenRows }: FileSizes,
  start: number,
  count: number,
  mayPad: boolean,
): PrefillSize | undefined {
  if (hasOpenRows) {
    const rows = Math.min(count, prefillRows.at(-1)!);
    return count < FEWEST_OWN_ROWS ? undefined : { signature: prefillRows.length - 1, rows };
  }
  // Padding is written to the cache too, and must not pass its end.
  const usable = prefillRows.filter((rows) => rows <= (mayPad ? cacheLength - start : count));
  if (usable.length === 0 || count === 1) return undefined;
  const rows = usable.find((rows) => rows >= count) ?? usable.at(-1)!;
  return { signature: prefillRows.indexOf(rows), rows };
}

/** The cache's length for a step that writes the positions before `end`. */
export function cacheLengthFor({ cacheLength, hasOpenCache }: FileSizes, end: number): number {
  const doubled = Math.max(2 ** Math.ceil(Math.log2(end)), FIRST_CACHE_LENGTH);
  return hasOpenCache ? Math.min(doubled, cacheLength) : cacheLength;
}
