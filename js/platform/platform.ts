// What differs between a page and Node. The bundler resolves "#platform" to web.ts or node.ts.

export type AssetName = "flatrun-simd.wasm" | "flatrun-relaxed.wasm" | "flatrun-thread.js";

/** Gives one of the package's own files, or its place. "#assets" resolves to an assets-*.ts. */
export type FindAsset = (name: AssetName) => URL | Uint8Array<ArrayBuffer>;

/** A file on its way in. */
export interface Download {
  /** What its sender announced, which need not be true. */
  size: number | undefined;
  chunks: {
    read(): Promise<{ done?: boolean; value?: unknown }>;
    cancel(): Promise<unknown>;
  };
}

export interface ThreadWorker {
  postMessage(message: unknown): void;
  terminate(): unknown;
}

export interface Platform {
  cores(): number;
  /** These two give undefined if `location` is not a local file, and has to be fetched. */
  openFile?(location: string | URL): Promise<Download> | undefined;
  readFile?(location: string | URL): Promise<BufferSource> | undefined;
  /** Resolves once the worker has answered `greeting`. It never keeps a process alive after that. */
  startWorker(script: string | URL | BufferSource, greeting: unknown): Promise<ThreadWorker>;
  canShareMemory(): boolean;
}
