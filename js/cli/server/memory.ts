// Gives memory back sooner than V8 would: it lets large buffers pile up, and does not count shared ones.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { MessageChannel } from "node:worker_threads";
import { LARGE_BYTES, pagedBuffer } from "../../platform/pages.js";

const TOLERATED_BYTES = 192 << 20;
const COLLECTION_INTERVAL_MS = 3000;

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/** Frees the whole buffer behind a view, if it is large. Nothing may use it afterwards. */
export function free({ buffer }: ArrayBufferView): void {
  // A closed port takes what is moved to it, and drops it.
  if (buffer.byteLength >= LARGE_BYTES) nowhere.postMessage(null, [buffer as ArrayBuffer]);
}

let collect: (() => void) | undefined;

/** The server's heap is small, so this takes some milliseconds. Its code is slower for a while, too. */
export function collectGarbage(): void {
  if (!collect) setFlagsFromString("--expose-gc");
  collect ??= runInNewContext("gc") as () => void;
  // The first may only end a collection that is under way, which keeps what it has marked already.
  collect();
  collect();
}

/** From now on, garbage is collected regularly while the process is well above its present size. */
export function keepMemoryLow(): void {
  // V8 counts request bodies against its small heap, and would collect all of it every few requests.
  setFlagsFromString("--heap-growing-percent=500");
  collectGarbage();
  const most = process.memoryUsage.rss() + TOLERATED_BYTES;
  setInterval(
    () => process.memoryUsage.rss() > most && collectGarbage(),
    COLLECTION_INTERVAL_MS,
  ).unref();
}

/** Bytes with a buffer of their own, which may be freed or moved to a thread. */
export function allocate(length: number): Buffer {
  if (length < LARGE_BYTES) return Buffer.allocUnsafeSlow(length);
  return Buffer.from(pagedBuffer(ArrayBuffer, length), 0, length);
}
