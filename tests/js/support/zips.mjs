// Writes zip archives, sound and unsound.
import { zipSync } from "fflate";

export const concat = (...parts) =>
  new Uint8Array(Buffer.concat(parts.map((it) => Buffer.from(it))));

// A zip records the local time. With a fixed one, the same files always give the same bytes.
const mtime = new Date(2020, 0, 1);

/** `files` holds bytes or text by name. At level 0 they are stored as they are. */
export function zip(files, level = 0) {
  const entries = Object.entries(files).map(([name, content]) => [name, concat(content)]);
  return zipSync(Object.fromEntries(entries), { level, mtime });
}

/** Appends a zip as a zip tool would, with its offsets counted from the start of the whole file. */
export function appendZip(head, archive) {
  const file = Buffer.from(concat(head, archive));
  const shift = (at) => file.writeUInt32LE(file.readUInt32LE(at) + head.length, at);
  const end = file.length - 22;
  shift(end + 16);
  for (let entry = file.readUInt32LE(end + 16); entry < end;) {
    shift(entry + 42);
    entry += 46 + file.readUInt16LE(entry + 28);
  }
  return new Uint8Array(file);
}

/** Moves an archive's sizes and offsets to ZIP64's fields, as `zip -fz` and Java's writers do. */
export function asZip64(archive) {
  const file = Buffer.from(archive);
  const longs = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);
  const end = Buffer.from(file.subarray(-22));
  const [count, start] = [end.readUInt16LE(10), end.readUInt32LE(16)];
  let next = start;
  const entries = Array.from({ length: count }, () => {
    const entry = Buffer.from(file.subarray(next, (next += 46 + file.readUInt16LE(next + 28))));
    const moved = [24, 20, 42].map((at) => entry.readUInt32LE(at));
    entry.fill(0xff, 20, 28).fill(0xff, 42, 46).writeUInt16LE(28, 30);
    return concat(entry, [1, 0, 24, 0], longs(...moved));
  });
  const directory = concat(...entries);
  return concat(
    file.subarray(0, start),
    directory,
    ...["PK\x06\x06", longs(44), [45, 0, 45, 0], longs(0, count, count, directory.length, start)],
    ...["PK\x06\x07", [0, 0, 0, 0], longs(start + directory.length), [1, 0, 0, 0]],
    end.fill(0xff, 8, 20),
  );
}

/** Changes what the directory says of an archive's last file. */
export function restate(archive, fields) {
  const file = Buffer.from(archive);
  const entry = file.lastIndexOf("PK\x01\x02");
  const { flags, method, size, offset } = fields;
  if (flags !== undefined) file.writeUInt16LE(flags, entry + 8);
  if (method !== undefined) file.writeUInt16LE(method, entry + 10);
  if (size !== undefined) file.writeUInt32LE(size, entry + 24);
  if (offset !== undefined) file.writeUInt32LE(offset, entry + 42);
  return file;
}
