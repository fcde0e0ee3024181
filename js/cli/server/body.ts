// Reads a request's body, no faster than there is room for it.
import type { IncomingMessage } from "node:http";
import { type Transform, Writable } from "node:stream";
import { createGunzip, createInflate } from "node:zlib";
import { messageOf, quote } from "../../errors.js";
import { HttpError } from "./errors.js";
import { free } from "./memory.js";
import { pace } from "./pacing.js";
import { STALL_RATE, StallTimer } from "./stall.js";

/** A body of unknown length starts with this much room, and doubles it. */
const FIRST_BYTES = 1 << 13;
const ZLIB_OPTIONS = { chunkSize: 1 << 16 };

export interface BodyOptions {
  maxBytes: number;
  /** Resolves once the body may take so many bytes. Nothing is read meanwhile. */
  admit(bytes: number): Promise<void>;
  signal: AbortSignal;
}

function decompressorOf({ headers }: IncomingMessage): (() => Transform) | undefined {
  const encoding = (headers["content-encoding"] || "identity").toLowerCase();
  if (encoding === "identity") return undefined;
  if (encoding === "gzip") return () => createGunzip(ZLIB_OPTIONS);
  if (encoding === "deflate") return () => createInflate(ZLIB_OPTIONS);
  throw new HttpError(
    415,
    `The body is in ${quote(encoding)}; send it plain, in gzip or in deflate`,
  );
}

/** The result has a buffer of its own, which may be moved to a thread. */
export async function readBody(request: IncomingMessage, options: BodyOptions): Promise<Buffer> {
  const { maxBytes, signal } = options;
  const tooLarge = (): Error =>
    new HttpError(413, `The body is over the limit of ${maxBytes} bytes`);
  const declared = Number(request.headers["content-length"]);
  if (declared > maxBytes) throw tooLarge();
  const decompress = decompressorOf(request);
  const firstBytes = decompress || Number.isNaN(declared) ? FIRST_BYTES : declared;
  await options.admit(firstBytes);
  signal.throwIfAborted();

  // It is not paged, since V8 reads those bytes several times slower, and only this thread makes bodies.
  let body = Buffer.allocUnsafeSlow(firstBytes);
  // Most short bodies come with their headers, and need no stream.
  if (!decompress && request.readableLength === declared) {
    body.set((request.read() as Buffer | null) ?? []);
    return body;
  }
  let length = 0;
  let isWaitingForRoom = false;

  async function grow(least: number): Promise<void> {
    const bytes = Math.min(Math.max(least, 2 * body.length), maxBytes);
    isWaitingForRoom = true;
    await options.admit(bytes);
    isWaitingForRoom = false;
    stall.restart();
    const smaller = body;
    smaller.copy((body = Buffer.allocUnsafeSlow(bytes)), 0, 0, length);
    free(smaller);
  }

  function write(chunk: Buffer, _: unknown, done: (error?: Error) => void): void {
    const end = length + chunk.length;
    if (end > maxBytes) return done(tooLarge());
    if (end > body.length) return void grow(end).then(() => write(chunk, _, done), done);
    length += chunk.copy(body, length);
    stall.record(chunk.length);
    pace(chunk.length, done);
  }

  const sink = new Writable({ objectMode: true, highWaterMark: 2, write });
  const stall = new StallTimer(() => {
    if (isWaitingForRoom) return;
    sink.destroy(new HttpError(408, `The body has stalled after ${length} bytes: ${STALL_RATE}`));
  });
  const abort = (): void => void sink.destroy(signal.reason as Error);
  signal.addEventListener("abort", abort);
  const decompressor = decompress?.().on("error", (error) => {
    sink.destroy(new HttpError(400, `The body cannot be read: ${messageOf(error)}`));
  });

  try {
    // `pipeline` would close the connection on an error, before its answer.
    await new Promise((resolve, reject) => {
      const source = decompressor ? request.pipe(decompressor) : request;
      source.pipe(sink).on("finish", resolve).on("error", reject);
    });
    // Compressed data may end before the body does.
    request.unpipe().resume();
    return body.subarray(0, length);
  } catch (error) {
    free(body);
    throw error;
  } finally {
    stall.stop();
    signal.removeEventListener("abort", abort);
    request.unpipe();
    decompressor?.destroy();
  }
}
