// How many rows a prefill step feeds, and how long the cache is.

/** The sizes that a file was exported with. */
export interface FileSizes {
  /** The rows of each prefill signature, from the fewest. */
  prefillRows: readonly number[];
  cacheLength: number;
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
  { prefillRows, cacheLength }: FileSizes,
  start: number,
  count: number,
  mayPad: boolean,
): PrefillSize | undefined {
  // Padding is written to the cache too, and must not pass its end.
  const usable = prefillRows.filter((rows) => rows <= (mayPad ? cacheLength - start : count));
  if (usable.length === 0 || count === 1) return undefined;
  const rows = usable.find((rows) => rows >= count) ?? usable.at(-1)!;
  return { signature: prefillRows.indexOf(rows), rows };
}

/** The cache's length for a step that writes the positions before `end`. */
export function cacheLengthFor({ cacheLength }: FileSizes, end: number): number {
  return Math.max(cacheLength, end);
}
