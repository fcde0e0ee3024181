// Brings a model's files into the heap.
import { ignore, onAbort } from "./abort.js";
import { FlatrunError, invalidInput, kindOf, wrapError } from "./errors.js";
import type { Download } from "./platform/platform.js";
import type { ModelFile } from "./runtime/model-file.js";
import { nameOf, openSource } from "./source.js";
import type { LoadOptions, Source } from "./types.js";

export interface TransferOptions {
  signal: AbortSignal;
  maxBytes: number;
  onProgress: LoadOptions["onProgress"];
}

interface OpenFile {
  name: string;
  source: Source;
  content: Download | Uint8Array;
}

const unreadable = (source: Source, cause: unknown): FlatrunError =>
  wrapError("fetch", `Could not read ${nameOf(source)}`, cause);

/** Starts every download at once. Aborting the signal ends those that are left unread. */
export function openFiles(sources: [string, Source][], signal: AbortSignal): Promise<OpenFile[]> {
  return Promise.all(
    sources.map(async ([name, source]) => {
      try {
        const content = await openSource(source, signal);
        if ("chunks" in content) onAbort(signal, () => void content.chunks.cancel().catch(ignore));
        return { name, source, content };
      } catch (error) {
        throw unreadable(source, error);
      }
    }),
  );
}

/**
 * As many bytes as were announced go straight into the heap. Any others wait outside until their
 * number is known, because the heap never gives back what a growing buffer leaves behind.
 */
async function stream(
  { size = 0, chunks }: Download,
  target: ModelFile,
  { signal, maxBytes }: TransferOptions,
  advance: (bytes: number) => void,
): Promise<number> {
  let room = target.reserve(size);
  const overflow: [offset: number, Uint8Array][] = [];
  let length = 0;
  for (;;) {
    const { done, value } = await chunks.read();
    // The room may have been freed by now.
    signal.throwIfAborted();
    if (done) break;
    if (kindOf(value) !== "Uint8Array") {
      throw invalidInput(`A stream must give Uint8Arrays, not ${kindOf(value)}`);
    }
    const chunk = value as Uint8Array;
    if (length + chunk.length <= size) room.set(chunk, length);
    else overflow.push([length, new Uint8Array(chunk)]);
    length += chunk.length;
    if (length > maxBytes) throw new FlatrunError("limit", `the file has over ${maxBytes} bytes`);
    advance(chunk.length);
  }
  room = target.reserve(length);
  for (const [offset, chunk] of overflow) room.set(chunk, offset);
  return length;
}

export async function transferFiles(
  files: readonly OpenFile[],
  target: ModelFile,
  options: TransferOptions,
): Promise<void> {
  const sizes = files.map(({ content }) => ("chunks" in content ? content.size : content.length));
  const total = sizes.reduce<number>((sum, size) => sum + (size ?? NaN), 0);
  let loaded = 0;
  const advance = (bytes: number): void => {
    loaded += bytes;
    try {
      options.onProgress?.(loaded, loaded <= total ? total : undefined);
    } catch (error) {
      throw wrapError("invalid_input", "onProgress threw", error);
    }
  };
  for (const { name, source, content } of files) {
    try {
      options.signal.throwIfAborted();
      if ("chunks" in content) {
        target.close(name, await stream(content, target, options, advance));
      } else {
        target.reserve(content.length).set(content);
        target.close(name, content.length);
        advance(content.length);
      }
    } catch (error) {
      throw unreadable(source, error);
    }
  }
}
