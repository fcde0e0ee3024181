// What differs between a page and Node. The bundler resolves "#platform" to web.ts or node.ts.

export type AssetName =
  | "flatrun-simd.wasm"
  | "flatrun-relaxed.wasm"
  | "flatrun-simd-common.wasm"
  | "flatrun-relaxed-common.wasm"
  | "flatrun-sound.js"
  | "flatrun-thread.js"
  | "flatrun-webgpu.js"
  | "flatrun-worker.js"
  | "flatrun-worker.node.mjs";

/** Gives one of the package's own files, or its place. "#assets" resolves to an assets-*.ts. */
export type FindAsset = (name: AssetName) => string | URL | Uint8Array<ArrayBuffer>;

/** A file on its way in. */
export interface Download {
  /** What its sender announced, which need not be true. */
  size: number | undefined;
  /** In Node: where these `size` bytes lie in an ordinary file, which may be mapped in their place. */
  local?: { path: string; offset: number };
  chunks: {
    read(): Promise<{ done?: boolean; value?: unknown }>;
    cancel(): Promise<unknown>;
  };
}

export interface ThreadWorker {
  postMessage(message: unknown): void;
  postMessage(message: unknown, moved: ArrayBuffer[]): void;
  terminate(): unknown;
  /** In Node: whether it keeps the process alive. */
  ref?(): void;
  unref?(): void;
}

export interface Platform {
  cores(): number;
  /** Whether the relaxed-SIMD binary would be the slower one, even if it runs. */
  prefersSimd128?: boolean;
  /** These two give undefined if `location` is not a local file, and has to be fetched. */
  openFile?(location: string | URL): Promise<Download> | undefined;
  readFile?(location: string | URL): Promise<Uint8Array<ArrayBuffer>> | undefined;
  /** Resolves once the worker has answered `greeting`. It never keeps a process alive after that. */
  startWorker(script: string | URL | BufferSource, greeting: unknown): Promise<ThreadWorker>;
  listen(
    worker: ThreadWorker,
    onMessage: (data: unknown) => void,
    onDeath: (cause: unknown) => void,
  ): void;
  /** The script for `worker: true`. */
  modelWorker: AssetName;
  /** Spells a place so that a worker finds it too. */
  absolute(location: string | URL): string;
  /** Runs a script on this thread, from an absolute place or from its bytes. */
  importScript(script: string | BufferSource): Promise<unknown>;
  canShareMemory(): boolean;
}
