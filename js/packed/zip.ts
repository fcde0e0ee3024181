// The zip archives that end a model's file or make up a bundle.
import { iter } from "but-unzip";
import { FlatrunError, wrapError } from "../errors.js";
import type { NamedFile } from "../transfer.js";

const MAX_GROWTH_MIB = 128;
const MAX_ENTRIES = 4096;

const DIRECTORY_SIGNATURE = 0x02014b50;
const END_SIGNATURE = 0x06054b50;
const END_BYTES = 22;
/** Of a name or a comment. */
const MAX_TEXT_BYTES = 0xffff;
/** A browser inflates each piece whole, to as much as a thousand times its size. */
const INFLATE_STEP_BYTES = 1 << 14;

const overLimit = (excess: string): FlatrunError =>
  new FlatrunError("limit", `its zip archive ${excess}`);

/** Finds a zip at the end of a file. The result starts where the zip counts its offsets from. */
export function findArchive(file: Uint8Array): Uint8Array | undefined {
  const view = new DataView(file.buffer, file.byteOffset, file.length);
  const word = (at: number): number => view.getUint32(at, true);
  const last = file.length - END_BYTES;
  for (let end = last; end >= Math.max(last - MAX_TEXT_BYTES, 0); end--) {
    if (file[end] !== (END_SIGNATURE & 0xff) || word(end) !== END_SIGNATURE) continue;
    // Weights may hold the signature by chance, but then not the length of what follows too.
    if (end + view.getUint16(end + 20, true) > last) continue;
    const directory = end - word(end + 12);
    const start = directory - word(end + 16);
    const hasOwnOffsets = start > 0 && word(directory) === DIRECTORY_SIGNATURE;
    return file.subarray(hasOwnOffsets ? start : 0, end + END_BYTES);
  }
  return undefined;
}

/** A view of which no piece can be cut short, and whose texts are copies, as TextDecoder needs. */
function guarded(archive: Uint8Array): Uint8Array {
  const subarray = (start: number, end: number): Uint8Array => {
    if (end > archive.length) throw new RangeError("a file reaches past its end");
    return archive[end - start > MAX_TEXT_BYTES ? "subarray" : "slice"](start, end);
  };
  return Object.assign(archive.subarray(), { subarray });
}

/** Unpacks one file's archives, nested ones too, within the limits that they share. */
export class Unzipper {
  #entriesLeft = MAX_ENTRIES;
  #growthLeft = MAX_GROWTH_MIB << 20;

  /** A file that was stored as it is may be a view of the archive. */
  async unzip(archive: Uint8Array, wants?: (name: string) => boolean): Promise<NamedFile[]> {
    this.#growthLeft += archive.length;
    const files: NamedFile[] = [];
    try {
      for (const { filename, read } of iter(guarded(archive), (raw) => this.#inflate(raw))) {
        if (--this.#entriesLeft < 0) throw overLimit(`has over ${MAX_ENTRIES} files`);
        if (filename.endsWith("/") || wants?.(filename) === false) continue;
        const content = read();
        files.push([filename, content instanceof Promise ? await content : this.#count(content)]);
      }
      return files;
    } catch (error) {
      const problem = "its zip archive is damaged, or is neither stored nor deflated";
      throw wrapError("invalid_model", problem, error);
    }
  }

  async #inflate(raw: Uint8Array): Promise<Uint8Array> {
    let next = 0;
    const pieces = new ReadableStream<BufferSource>({
      pull(stream) {
        if (next < raw.length) stream.enqueue(raw.slice(next, (next += INFLATE_STEP_BYTES)));
        else stream.close();
      },
    });
    const chunks: BlobPart[] = [];
    const write = (chunk: Uint8Array<ArrayBuffer>): void => void chunks.push(this.#count(chunk));
    await pieces
      .pipeThrough(new DecompressionStream("deflate-raw"))
      .pipeTo(new WritableStream({ write }));
    return new Uint8Array(await new Blob(chunks).arrayBuffer());
  }

  #count<T extends Uint8Array>(bytes: T): T {
    if ((this.#growthLeft -= bytes.length) >= 0) return bytes;
    throw overLimit(`grows by over ${MAX_GROWTH_MIB} MiB`);
  }
}
