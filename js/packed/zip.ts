// The zip archives that end a model's file or make up a bundle.
import { unzipSync } from "fflate/browser";
import { FlatrunError, wrapError } from "../errors.js";

const MAX_GROWTH_MIB = 256;
const MAX_ENTRIES = 4096;

const DIRECTORY_SIGNATURE = 0x02014b50;
const END_SIGNATURE = 0x06054b50;
const END_BYTES = 22;
const MAX_COMMENT_BYTES = 0xffff;

/** Finds a zip at the end of a file. The result starts where the zip counts its offsets from. */
export function findArchive(file: Uint8Array): Uint8Array | undefined {
  const view = new DataView(file.buffer, file.byteOffset, file.length);
  const word = (at: number): number => view.getUint32(at, true);
  const last = file.length - END_BYTES;
  for (let end = last; end >= Math.max(last - MAX_COMMENT_BYTES, 0); end--) {
    if (file[end] !== (END_SIGNATURE & 0xff) || word(end) !== END_SIGNATURE) continue;
    // Weights may hold the signature by chance, but then not the length of what follows too.
    if (end + view.getUint16(end + 20, true) > last) continue;
    const directory = end - word(end + 12);
    const start = directory - word(end + 16);
    return file.subarray(start > 0 && word(directory) === DIRECTORY_SIGNATURE ? start : 0);
  }
  return undefined;
}

/** Unpacks one file's archives, nested ones too, within the limits that they share. */
export class Unzipper {
  #entriesLeft = MAX_ENTRIES;
  #growthLeft = MAX_GROWTH_MIB << 20;

  /** The result has no prototype, and owns its bytes. */
  unzip(archive: Uint8Array, wants?: (name: string) => boolean): Record<string, Uint8Array> {
    this.#growthLeft += archive.length;
    // TextDecoder refuses a view of the heap, so each piece that fflate takes has to be a copy.
    const copying = Object.assign(archive.subarray(), { subarray: archive.slice.bind(archive) });
    try {
      return unzipSync(copying, {
        // Many tools write UTF-8 names without saying so.
        filenameDecoder: (name) => new TextDecoder().decode(name),
        filter: ({ name, size, originalSize }) => {
          const isWanted = !name.endsWith("/") && (wants?.(name) ?? true);
          this.#count(isWanted ? Math.max(size, originalSize) : 0);
          return isWanted;
        },
      });
    } catch (error) {
      throw wrapError("invalid_model", "its zip archive is damaged", error);
    }
  }

  #count(bytes: number): void {
    if (--this.#entriesLeft >= 0 && (this.#growthLeft -= bytes) >= 0) return;
    const excess =
      this.#entriesLeft < 0
        ? `has over ${MAX_ENTRIES} files`
        : `grows by over ${MAX_GROWTH_MIB} MiB`;
    throw new FlatrunError("limit", `its zip archive ${excess}`);
  }
}
