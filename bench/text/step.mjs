/** The exporter's default. */
export const CACHE_LENGTH = 4096;
const CLOSED = -1e30;

/**
 * The inputs of an exported decoder, but for its cache.
 * @param {readonly number[]} ids
 * @param {number} start The position of the first.
 * @param {number} rows Of the signature. Those after the ids are padding.
 */
export function stepInputs(ids, start, rows) {
  const columns = CACHE_LENGTH;
  const tokens = new Int32Array(rows);
  tokens.set(ids);
  const mask = new Float32Array(rows * columns).fill(CLOSED);
  for (let row = 0; row < rows; row++) mask.fill(0, row * columns, row * columns + start + row + 1);
  return {
    tokens: { data: tokens, shape: [1, rows] },
    input_pos: { data: tokens.map((_, row) => start + row), shape: [rows] },
    mask: { data: mask, shape: [1, 1, rows, columns] },
  };
}
