import { once } from "node:events";
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import type { Download, Platform } from "./platform.js";

const CHUNK_BYTES = 1 << 20;

function localPath(location: string | URL): string | URL | undefined {
  const text = String(location);
  if (/^file:/i.test(text)) return new URL(text);
  return /^(https?|data):/i.test(text) || typeof location !== "string" ? undefined : resolve(text);
}

function dataUrlOf(script: BufferSource): URL {
  return new URL(`data:text/javascript,${encodeURIComponent(new TextDecoder().decode(script))}`);
}

/** The file is opened by the first read, since one that is mapped gets none. */
async function streamFile(path: string | URL): Promise<Download> {
  const stats = await stat(path);
  const size = stats.size || undefined;
  const local = { path: typeof path === "string" ? path : fileURLToPath(path), offset: 0 };
  let chunks: AsyncIterator<Buffer> | undefined;
  const open = () => createReadStream(path, { highWaterMark: CHUNK_BYTES })[Symbol.asyncIterator]();
  return {
    size,
    local: size && stats.isFile() ? local : undefined,
    chunks: { read: () => (chunks ??= open()).next(), cancel: async () => chunks?.return?.() },
  };
}

export const platform: Platform = {
  cores: availableParallelism,
  // Before Node 24, V8 cannot keep the relaxed binary's larger tiles in x64's registers.
  prefersSimd128: process.arch === "x64" && parseInt(process.versions.node) < 24,
  canShareMemory: () => true,
  modelWorker: "flatrun-worker.node.mjs",
  absolute: (location) => String(localPath(location) ?? location),

  importScript(script) {
    const place = typeof script === "string" ? (localPath(script) ?? script) : dataUrlOf(script);
    const url = typeof place === "string" ? pathToFileURL(place) : place;
    return import(/* webpackIgnore: true */ /* @vite-ignore */ url.href);
  },

  listen(worker, onMessage, onDeath) {
    const onExit = (code: number): void => onDeath(`it exited with code ${code}`);
    (worker as Worker).on("message", onMessage).on("error", onDeath).on("exit", onExit);
  },

  openFile(location) {
    const path = localPath(location);
    return path ? streamFile(path) : undefined;
  },

  readFile(location) {
    const path = localPath(location);
    return path ? readFile(path) : undefined;
  },

  async startWorker(script, greeting) {
    const entry =
      typeof script === "string" || script instanceof URL
        ? (localPath(script) ?? new URL(script))
        : dataUrlOf(script);
    // Without `execArgv`, it would inherit flags that only suit the program's own entry point.
    const worker = new Worker(entry, { execArgv: [] });
    worker.postMessage(greeting);
    await once(worker, "message");
    worker.unref();
    return worker;
  },
};
