// Reads a Protocol Buffers message by the numbers of its fields. Whatever is amiss throws.
import { PbfReader } from "pbf";
import { overLimit } from "../../errors.js";

const WIRE = { varint: 0, bytes: 2, float: 5 };
const MAX_FIELDS = 1 << 20;

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** A field that is absent, or of another type than the one asked for, is undefined or empty. */
export class Proto {
  readonly #fields: (number | Uint8Array)[][] = [];

  constructor(bytes: Uint8Array) {
    const reader = new PbfReader(bytes);
    let count = 0;
    reader.readFields((field) => {
      if (++count > MAX_FIELDS) throw overLimit(`it has over ${MAX_FIELDS} fields`);
      const values = (this.#fields[field] ??= []);
      if (reader.type === WIRE.varint) values.push(reader.readVarint(true));
      else if (reader.type === WIRE.bytes) values.push(reader.readBytes());
      else if (reader.type === WIRE.float) values.push(reader.readFloat());
    }, undefined);
    if (reader.pos !== bytes.length) throw new RangeError("it is cut short");
  }

  number(field: number): number | undefined {
    return this.#fields[field]?.filter((value) => typeof value === "number").at(-1);
  }

  /** Packed or not. */
  integers(field: number): number[] {
    return (this.#fields[field] ?? []).flatMap((value) => {
      if (typeof value === "number") return value;
      const [reader, integers] = [new PbfReader(value), [] as number[]];
      while (reader.pos < value.length) integers.push(reader.readVarint(true));
      return integers;
    });
  }

  blobs(field: number): Uint8Array[] {
    return this.#fields[field]?.filter((value) => typeof value !== "number") ?? [];
  }

  texts(field: number): string[] {
    return this.blobs(field).map((bytes) => utf8.decode(bytes));
  }

  text(field: number): string | undefined {
    return this.texts(field).at(-1);
  }

  messages(field: number): Proto[] {
    return this.blobs(field).map((bytes) => new Proto(bytes));
  }

  message(field: number): Proto | undefined {
    return this.messages(field).at(-1);
  }
}
