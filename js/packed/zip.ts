// The zip archives that end a model's file or make up a bundle.
import type { ZipEntry } from "@gmaclennan/zip-reader";
import { isOutOfMemory, overLimit, wrapError } from "../errors.js";
import { decodeIfText } from "../tensors/packing.js";
import type { NamedFile } from "../transfer.js";

const MAX_GROWTH_BYTES = 128 << 20;
const MAX_ENTRIES = 4096;
const MAX_NAME_LENGTH = 1024;
const BEST_DEFLATE_RATIO = 1032;

// The records of a zip, in the order in which they end it. Only ZIP64 has the middle two.
const DIRECTORY_SIGNATURE = 0x02014b50;
const END64 = { signature: 0x06064b50, bytes: 56 };
const LOCATOR = { signature: 0x07064b50, bytes: 20 };
const END = { signature: 0x06054b50, bytes: 22 };
const MAX_COMMENT_BYTES = 0xffff;

const excess = (problem: string): Error => overLimit(`its zip archive ${problem}`);

/**
 * Finds a zip that follows other bytes, such as a model's, and may be followed by padding. The
 * result starts where the zip counts its offsets from.
 */
export function findArchive(file: Uint8Array): Uint8Array | undefined {
  const view = new DataView(file.buffer, file.byteOffset, file.length);
  const word = (at: number): number => (at < 0 ? NaN : view.getUint32(at, true));
  const last = file.length - END.bytes;
  for (let end = last; end >= Math.max(last - MAX_COMMENT_BYTES, 0); end--) {
    if (file[end] !== (END.signature & 0xff) || word(end) !== END.signature) continue;
    // Weights may hold the signature by chance, but then not the length of what follows too.
    const length = end + END.bytes + view.getUint16(end + 20, true);
    if (length > file.length) continue;
    // Where a record is, less where the zip says that it is.
    const locator = end - LOCATOR.bytes;
    const [record, signature, stated] =
      word(locator) === LOCATOR.signature
        ? [locator - END64.bytes, END64.signature, word(locator + 8)]
        : [end - word(end + 12), DIRECTORY_SIGNATURE, word(end + 16)];
    return file.subarray(word(record) === signature ? Math.max(record - stated, 0) : 0, length);
  }
  return undefined;
}

/** `zip` and macOS write UTF-8 without saying so, which the library then reads as code page 437. */
function nameOf({ name, fileHeaderOffset }: ZipEntry, archive: Uint8Array): string {
  if (/^[ -~]*$/.test(name)) return name;
  const header = archive.subarray(fileHeaderOffset);
  const text = decodeIfText(header.slice(30, 30 + header[26] + 256 * header[27]));
  return typeof text === "string" ? text : name;
}

/** The library holds the content to the size and the checksum that the entry states. */
async function contentOf(entry: ZipEntry): Promise<Uint8Array> {
  const content = new Uint8Array(entry.uncompressedSize);
  const chunks = entry.readable().getReader();
  for (let length = 0; ;) {
    const { done, value } = await chunks.read();
    if (done) return content;
    content.set(value, length);
    length += value.length;
  }
}

/** Unpacks one file's archives, nested ones too, within the limits that they share. */
export class Unzipper {
  readonly #maxGrowth: number;
  #entries = 0;
  #growth = 0;

  constructor(maxMemoryBytes = Infinity) {
    this.#maxGrowth = Math.min(maxMemoryBytes, MAX_GROWTH_BYTES);
  }

  /** Gives copies of the files. */
  async unzip(archive: Uint8Array, wants?: (name: string) => boolean): Promise<NamedFile[]> {
    try {
      const files: NamedFile[] = [];
      for (const [name, entry] of await this.#list(archive, wants)) {
        files.push([name, await contentOf(entry)]);
      }
      return files;
    } catch (error) {
      if (isOutOfMemory(error)) throw wrapError("limit", "there is no room to unpack it", error);
      throw wrapError("invalid_model", "its zip archive is damaged or not supported", error);
    }
  }

  /** Checks every limit before anything is unpacked. */
  async #list(
    archive: Uint8Array,
    wants?: (name: string) => boolean,
  ): Promise<Map<string, ZipEntry>> {
    // It is in the bundle, but only a file with a zip pays for setting it up.
    const { ZipReader } = await import("@gmaclennan/zip-reader");
    // Copies, because streams and text decoders refuse shared memory.
    const read = (at: number, length: number) => Promise.resolve(archive.slice(at, at + length));
    // No name becomes a path.
    const options = { skipFilenameValidation: true };
    const entries = new Map<string, ZipEntry>();
    this.#growth -= archive.length;
    for await (const entry of await ZipReader.from({ size: archive.length, read }, options)) {
      if (++this.#entries > MAX_ENTRIES) throw excess(`has over ${MAX_ENTRIES} files`);
      const name = nameOf(entry, archive);
      if (name.length > MAX_NAME_LENGTH) {
        throw excess(`has a name of over ${MAX_NAME_LENGTH} characters`);
      }
      if (entry.isDirectory || wants?.(name) === false) continue;
      const { compressedSize, uncompressedSize } = entry;
      if (
        compressedSize > archive.length ||
        uncompressedSize > compressedSize * BEST_DEFLATE_RATIO
      ) {
        throw new RangeError("a file has an impossible size");
      }
      // Entries may overlap, so what is read counts as well as what it becomes.
      this.#growth += Math.max(compressedSize, uncompressedSize);
      if (this.#growth > this.#maxGrowth) throw excess(`grows by over ${this.#maxGrowth} bytes`);
      entries.set(name, entry);
    }
    return entries;
  }
}
