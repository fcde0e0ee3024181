// Reads a FlatBuffer that nothing has verified. Whatever is amiss throws a RangeError.

/** Tables may share their parts, so a small buffer could otherwise be read without end. */
export const MAX_READ_MIB = 1;

interface Reading {
  view: DataView;
  bytesLeft: number;
}

const follow = (view: DataView, at: number): number => at + view.getUint32(at, true);

/** Fields are asked for by slot. One that is absent reads as 0, undefined or an empty list. */
export class Table {
  readonly #reading: Reading;
  readonly #start: number;

  static root(bytes: Uint8Array): Table {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    return new Table({ view, bytesLeft: MAX_READ_MIB << 20 }, 0);
  }

  private constructor(reading: Reading, reference: number) {
    this.#reading = reading;
    this.#start = follow(reading.view, reference);
  }

  byte(slot: number): number {
    const at = this.#field(slot);
    return at && this.#reading.view.getUint8(at);
  }

  uint32(slot: number): number {
    const at = this.#field(slot);
    return at && this.#reading.view.getUint32(at, true);
  }

  /** Exact below 2^53. */
  uint64(slot: number): number {
    const at = this.#field(slot);
    return at && Number(this.#reading.view.getBigUint64(at, true));
  }

  table(slot: number): Table | undefined {
    const at = this.#field(slot);
    return at ? new Table(this.#reading, at) : undefined;
  }

  text(slot: number): string | undefined {
    const bytes = this.#list(slot, 1, (at) => this.#reading.view.getUint8(at));
    return new TextDecoder().decode(new Uint8Array(bytes)) || undefined;
  }

  floats(slot: number): number[] {
    return this.#list(slot, 4, (at) => this.#reading.view.getFloat32(at, true));
  }

  tables(slot: number): Table[] {
    return this.#list(slot, 4, (at) => new Table(this.#reading, at));
  }

  #field(slot: number): number {
    const { view } = this.#reading;
    const offsets = this.#start - view.getInt32(this.#start, true);
    const place = 4 + 2 * slot;
    const offset = place < view.getUint16(offsets, true) && view.getUint16(offsets + place, true);
    return offset ? this.#start + offset : 0;
  }

  #list<T>(slot: number, itemBytes: number, read: (at: number) => T): T[] {
    const reference = this.#field(slot);
    if (!reference) return [];
    const start = follow(this.#reading.view, reference);
    const length = this.#reading.view.getUint32(start, true);
    if ((this.#reading.bytesLeft -= length * itemBytes) < 0) throw new RangeError("Too long");
    return Array.from({ length }, (_, i) => read(start + 4 + i * itemBytes));
  }
}
