// Attention masks: a row for each token of a step, open at the columns of the cache that it may see.
import type { DType } from "../../types.js";
import type { Ring } from "./layout.js";

/** A closed float is added to other masks and to scores, so it leaves room below it. */
const FORMS = {
  float32: { array: Float32Array, open: 0, closed: -0.7 * 3.4028234663852886e38 },
  // The bits of -45824.
  float16: { array: Uint16Array, open: 0, closed: 0xf998 },
  bool: { array: Uint8Array, open: 1, closed: 0 },
};

abstract class Mask {
  readonly shape: number[];
  readonly data: Float32Array | Uint16Array | Uint8Array;
  protected readonly rows: number;
  protected readonly columns: number;
  readonly #form: (typeof FORMS)[keyof typeof FORMS];

  constructor(dtype: DType, shape: number[]) {
    this.shape = shape;
    [this.rows, this.columns] = [shape.at(-2) ?? 1, shape.at(-1)!];
    this.#form = FORMS[dtype as keyof typeof FORMS];
    this.data = new this.#form.array(this.rows * this.columns).fill(this.#form.closed);
  }

  /**
   * Sets it for `count` tokens from the position `start`. A row of padding sees something too,
   * since a softmax over nothing could put NaN in the cache.
   */
  abstract update(start: number, count: number): void;

  protected fill(row: number, begin: number, end: number, isOpen: boolean): void {
    const offset = row * this.columns;
    this.data.fill(isOpen ? this.#form.open : this.#form.closed, offset + begin, offset + end);
  }
}
export type { Mask };

/** The token at position p sees the columns 0 to p. Only what changes is written. */
export class CausalMask extends Mask {
  readonly #openColumns = new Int32Array(this.rows);

  update(start: number, count: number): void {
    this.#openColumns.forEach((before, row) => {
      const now = (this.#openColumns[row] = row < count ? start + row + 1 : 1);
      this.fill(row, Math.min(before, now), Math.max(before, now), now > before);
    });
  }
}

/**
 * A token sees the window of positions that ends with its own. Decode finds them all in the ring.
 * Prefill has columns for the ring as it was before the step, and then for the step's own tokens.
 */
export class RingMask extends Mask {
  readonly #ring: Ring;

  constructor(dtype: DType, shape: number[], ring: Ring) {
    super(dtype, shape);
    this.#ring = ring;
  }

  update(start: number, count: number): void {
    const { length, window } = this.#ring;
    const ringEnd = this.columns === length ? start + count : start;
    for (let row = 0; row < this.rows; row++) {
      const position = start + (row < count ? row : 0);
      const first = Math.max(position - window + 1, 0);
      this.fill(row, 0, this.columns, false);
      // The window may pass the ring's end, and go on at its start.
      const [begin, end] = [first % length, (first % length) + Math.max(ringEnd - first, 0)];
      this.fill(row, begin, Math.min(end, length), true);
      this.fill(row, 0, Math.max(end - length, 0), true);
      if (ringEnd > start) continue;
      this.fill(row, length + Math.max(first - start, 0), length + position - start + 1, true);
    }
  }
}
