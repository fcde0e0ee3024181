// Reads a file once from its start to its end, and hands out stretches of it as they arrive.
import { ignore, onAbort } from "../../abort.js";
import { overLimit } from "../../errors.js";
import { damagedBundle } from "../../packed/litertlm.js";
import type { Download } from "../../platform/platform.js";
import { openSource } from "../../source.js";
import { checkChunk, progressReporter, sizeOf, unreadable } from "../../transfer.js";
import type { LoadOptions, Source } from "../../types.js";

/** A stretch of a file. A chunk is valid only until the next one is asked for. */
export interface Stretch extends Pick<Download, "size" | "local"> {
  chunks: AsyncIterable<Uint8Array>;
}

export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((offset, part) => (whole.set(part, offset), offset + part.length), 0);
  return whole;
}

/** Gives a stretch's bytes, unless they are over `maxMiB`. Messages call it `what`. */
export async function collect(
  { size = 0, chunks }: Stretch,
  what: string,
  maxMiB: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const check = (length: number): void => {
    if (length > maxMiB * 2 ** 20) throw overLimit(`${what} has over ${maxMiB} MiB`);
  };
  check(size);
  const parts: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    check((length += chunk.length));
    parts.push(new Uint8Array(chunk));
  }
  return concat(parts);
}

export class Cursor {
  /** What the source announced, which need not be true. */
  readonly size: number | undefined;
  readonly #source: Source;
  readonly #download: Download | undefined;
  readonly #signal: AbortSignal;
  readonly #advance: (bytes: number) => void;
  /** What has arrived and was not handed out yet, and where it is in the file. */
  #ahead: Uint8Array;
  #offset = 0;

  static async open(
    source: Source,
    signal: AbortSignal,
    { onProgress, cache }: LoadOptions = {},
  ): Promise<Cursor> {
    const content = await openSource(source, signal, cache).catch((error) => {
      throw unreadable(source, error);
    });
    return new Cursor(source, content, signal, onProgress);
  }

  private constructor(
    source: Source,
    content: Download | Uint8Array,
    signal: AbortSignal,
    onProgress: LoadOptions["onProgress"],
  ) {
    const isStream = "chunks" in content;
    this.size = sizeOf({ content });
    this.#source = source;
    this.#download = isStream ? content : undefined;
    this.#ahead = isStream ? new Uint8Array() : content;
    this.#signal = signal;
    this.#advance = progressReporter(onProgress, [{ content }]);
    if (isStream) onAbort(signal, () => this.#cancel());
    else this.#advance(content.length);
  }

  /** The next bytes, without passing them. Fewer where the file ends. */
  async peek(length: number): Promise<Uint8Array> {
    const parts = [this.#ahead];
    for (let held = this.#ahead.length; held < length;) {
      // A stream may fill the same buffer again.
      parts.push(new Uint8Array(parts.pop()!));
      const chunk = await this.#receive();
      if (!chunk) break;
      parts.push(chunk);
      held += chunk.length;
    }
    if (parts.length > 1) this.#ahead = concat(parts);
    return this.#ahead.subarray(0, length);
  }

  /** `begin` lies at or after the end of the last stretch that was read. */
  stretch(begin: number, end: number): Stretch {
    const file = IS_NODE && end <= this.size! ? this.#download?.local : undefined;
    const local = file && { ...file, offset: file.offset + begin };
    return { size: end - begin, local, chunks: this.#read(begin, end) };
  }

  whole(): Stretch {
    return { size: this.size, local: this.#download?.local, chunks: this.#read(0, Infinity) };
  }

  /** Ends the download, which must be complete if it `isKept`. What is left counts as loaded. */
  async finish(isKept = false): Promise<void> {
    if (isKept) {
      while (await this.#receive());
      return;
    }
    this.#cancel();
    const left = (this.size ?? 0) - this.#offset - this.#ahead.length;
    if (left > 0) this.#advance(left);
  }

  async *#read(begin: number, end: number): AsyncGenerator<Uint8Array> {
    while (this.#offset < end) {
      const ahead = this.#ahead.length > 0 ? this.#ahead : await this.#receive();
      if (!ahead && end === Infinity) return;
      if (!ahead) throw damagedBundle(`is cut short (${this.#offset} bytes)`);
      const passed = ahead.subarray(0, end - this.#offset);
      const chunk = passed.subarray(Math.max(begin - this.#offset, 0));
      this.#ahead = ahead.subarray(passed.length);
      this.#offset += passed.length;
      if (chunk.length > 0) yield chunk;
    }
  }

  async #receive(): Promise<Uint8Array | undefined> {
    try {
      const { done, value } = (await this.#download?.chunks.read()) ?? { done: true };
      this.#signal.throwIfAborted();
      if (done) return undefined;
      const chunk = checkChunk(value);
      this.#advance(chunk.length);
      return chunk;
    } catch (error) {
      throw unreadable(this.#source, error);
    }
  }

  #cancel(): void {
    this.#download?.chunks.cancel().catch(ignore);
  }
}
