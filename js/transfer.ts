// Reads a model's files, as a rule straight into the heap.
import { abortError, ignore, onAbort } from "./abort.js";
import {
  FlatrunError,
  invalidInput,
  isOutOfMemory,
  kindOf,
  overLimit,
  quote,
  wrapError,
} from "./errors.js";
import { PLACEHOLDERS, wrongKind } from "./file-kind.js";
import type { Download } from "./platform/platform.js";
import { HEAP_BYTES } from "./binding/binding.js";
import { nameOf, openSource } from "./source.js";
import type { LoadOptions, Source } from "./types.js";

export interface TransferOptions {
  signal: AbortSignal;
  maxBytes?: number;
  cache?: boolean;
  onProgress?: LoadOptions["onProgress"];
  /** Gives what to keep of the first file. */
  unpack?: (file: Uint8Array) => Promise<Uint8Array>;
}

export interface FileSink {
  /** Makes the open file this long, keeping what it holds, and gives its bytes for writing. */
  reserve(size: number): Uint8Array;
  /** Ends the open file. Bytes other than those that `reserve` last gave are copied. */
  add(name: string, bytes: Uint8Array): void;
}

export type NamedFile = [name: string, bytes: Uint8Array];

export interface OpenFile {
  name: string;
  source: Source;
  content: Download | Uint8Array;
}

export const unreadable = (source: Source, cause: unknown): FlatrunError =>
  wrapError(isOutOfMemory(cause) ? "limit" : "fetch", `Could not read ${nameOf(source)}`, cause);

function checkLength(length: number, maxBytes = HEAP_BYTES): void {
  if (length > maxBytes) throw overLimit(`it has over ${maxBytes} bytes, the cap on its memory`);
}

export function checkChunk(value: unknown): Uint8Array {
  if (kindOf(value) === "Uint8Array") return value as Uint8Array;
  throw invalidInput(`A stream must give Uint8Arrays, not ${kindOf(value)}`);
}

export const sizeOf = ({ content }: Pick<OpenFile, "content">): number | undefined =>
  "chunks" in content ? content.size : content.length;

function report(onProgress: LoadOptions["onProgress"], loaded: number, total?: number): void {
  try {
    onProgress?.(loaded, total);
  } catch (error) {
    throw wrapError("invalid_input", "onProgress threw", error);
  }
}

/** Gives a function that counts bytes of these files as loaded. */
export function progressReporter(
  onProgress: LoadOptions["onProgress"],
  files: readonly Pick<OpenFile, "content">[],
): (bytes: number) => void {
  const total = files.reduce((sum, file) => sum + (sizeOf(file) ?? NaN), 0);
  let loaded = 0;
  return (bytes) => {
    loaded += bytes;
    report(onProgress, loaded, loaded <= total ? total : undefined);
  };
}

/** Holds back the report that every byte has arrived until `open` has prepared the model too. */
export async function reportingWhenReady<
  Options extends LoadOptions,
  T extends { dispose(): void },
>(options: Options, open: (options: Options) => Promise<T>): Promise<T> {
  let whole: number | undefined;
  const onProgress = (loaded: number, total: number | undefined): void => {
    whole = loaded === total ? total : undefined;
    if (whole === undefined) options.onProgress?.(loaded, total);
  };
  const model = await open({ ...options, onProgress });
  try {
    if (whole !== undefined) report(options.onProgress, whole, whole);
    if (options.signal?.aborted) throw abortError(options.signal);
    return model;
  } catch (error) {
    model.dispose();
    throw error;
  }
}

export function sourcesOf(model: Source, { externalWeights }: LoadOptions): [string, Source][] {
  return [["", model], ...Object.entries(externalWeights ?? {})];
}

/** Starts every download at once. Aborting the signal ends those that are left unread. */
export function openFiles(
  sources: [string, Source][],
  signal: AbortSignal,
  cache?: boolean,
): Promise<OpenFile[]> {
  return Promise.all(
    sources.map(async ([name, source]) => {
      try {
        const content = await openSource(source, signal, cache);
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
  target: FileSink,
  { signal, maxBytes }: TransferOptions,
  advance: (bytes: number) => void,
): Promise<Uint8Array> {
  checkLength(size, maxBytes);
  let room = target.reserve(size);
  const overflow: [offset: number, Uint8Array][] = [];
  let length = 0;
  for (;;) {
    const { done, value } = await chunks.read();
    // The room may have been freed by now.
    signal.throwIfAborted();
    if (done) break;
    const chunk = checkChunk(value);
    if (length + chunk.length <= size) room.set(chunk, length);
    else overflow.push([length, new Uint8Array(chunk)]);
    length += chunk.length;
    checkLength(length, maxBytes);
    advance(chunk.length);
  }
  room = target.reserve(length);
  for (const [offset, chunk] of overflow) room.set(chunk, offset);
  return room;
}

export async function transferFiles(
  files: readonly OpenFile[],
  target: FileSink,
  options: TransferOptions,
): Promise<void> {
  const advance = progressReporter(options.onProgress, files);
  for (const [index, { name, source, content }] of files.entries()) {
    try {
      options.signal.throwIfAborted();
      const bytes = "chunks" in content ? await stream(content, target, options, advance) : content;
      const mistake = index > 0 && wrongKind(bytes, "weights", PLACEHOLDERS);
      if (mistake) throw new FlatrunError("invalid_model", `${quote(name)} is ${mistake}`);
      let kept = index === 0 && options.unpack ? await options.unpack(bytes) : bytes;
      // The target may have been freed meanwhile.
      options.signal.throwIfAborted();
      const isPartOfOpenFile = kept !== bytes && kept.buffer === bytes.buffer && bytes !== content;
      if (isPartOfOpenFile && 2 * kept.length < bytes.length) {
        // The open file cannot shrink, so a small part is copied out and the rest is freed.
        kept = kept.slice();
      } else if (isPartOfOpenFile) {
        // A large one moves to its start, so that it is never held twice.
        const start = kept.byteOffset - bytes.byteOffset;
        bytes.copyWithin(0, start, start + kept.length);
        kept = target.reserve(kept.length);
      }
      target.add(name, kept);
      if (bytes === content) advance(bytes.length);
    } catch (error) {
      throw unreadable(source, error);
    }
  }
}

/** Reads files into memory of their own, outside the heap. */
export async function readFiles(
  sources: [string, Source][],
  options: TransferOptions,
): Promise<NamedFile[]> {
  const files: NamedFile[] = [];
  let room = new Uint8Array();
  const sink: FileSink = {
    reserve(size) {
      checkLength(
        files.reduce((sum, [, bytes]) => sum + bytes.length, size),
        options.maxBytes,
      );
      const held = room.subarray(0, size);
      if (held.length < size) (room = new Uint8Array(size)).set(held);
      else room = held;
      return room;
    },
    add(name, bytes) {
      files.push([name, bytes === room ? room : bytes.slice()]);
      room = new Uint8Array();
    },
  };
  await transferFiles(await openFiles(sources, options.signal, options.cache), sink, options);
  return files;
}
