// The public types of flatrun/node. docs/node.md explains them.
import type { LoadOptions, ModelMetadata, Runner } from "../types.js";

export interface PoolOptions extends Pick<
  LoadOptions,
  "resize" | "carry" | "entry" | "externalWeights" | "signal" | "onProgress" | "maxMemoryBytes"
> {
  /** Worker threads, each with a copy of the model. By default one for each core. */
  size?: number;
  /** How many runs may wait for a worker; one more is `busy`. By default 1,024. */
  maxQueue?: number;
  /** Takes a model that carries state from run to run, and starts each run from fresh state. */
  independentRuns?: boolean;
  /** `auto` is `cpu`. */
  backend?: "auto" | "cpu" | "native" | "reference";
  /** A module that default-exports the operators, since functions cannot be sent to a worker. */
  customOps?: URL;
}

export type PoolRunner = Pick<Runner, "inputs" | "outputs" | "run">;

/** Runs one model on several threads. Each run starts from the state of a model just loaded. */
export interface Pool extends PoolRunner, Disposable {
  readonly signatures: Readonly<Record<string, PoolRunner>>;
  readonly metadata: ModelMetadata | undefined;
  readonly size: number;
  /** Runs that have been accepted and have not ended. */
  readonly pending: number;
  /** Rejects the runs that have not ended, and stops the workers. */
  dispose(): void;
}

/** A path, a file URL or bytes. */
export type FileSource = string | URL | ArrayBuffer | ArrayBufferView;

/** Upright RGBA, 8 bits a channel, with alpha not premultiplied: the layout of an ImageData. */
export interface RgbaImage {
  data: Uint8ClampedArray;
  width: number;
  height: number;
  /** Set for a picture that is wholly transparent, which would otherwise count as opaque. */
  hasAlpha?: true;
}
