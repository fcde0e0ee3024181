// Runs one of the small wasm modules of wasm/helpers, which have their own memory.
import { overLimit } from "../errors.js";

const PAGE_BYTES = 1 << 16;
/** A memory never shrinks, so one that has grown past this is dropped after its job. */
const MAX_KEPT_BYTES = 32 << 20;
/** So that every address is a positive int32. */
const MAX_BYTES = 2 ** 31 - PAGE_BYTES;

type Numbers = Uint8Array | Int32Array | Float32Array | Float64Array;

export class HelperModule<Exports> {
  readonly #module: WebAssembly.Module;
  readonly #imports: WebAssembly.ModuleImports;
  #exports: (Exports & { memory: WebAssembly.Memory }) | undefined;
  #top = 0;

  constructor(hex: string, imports?: WebAssembly.ModuleImports) {
    const binary = Uint8Array.from(hex.match(/../g)!, (byte) => parseInt(byte, 16));
    this.#module = new WebAssembly.Module(binary);
    this.#imports = { ...imports, allocate: (bytes: number) => this.allocate(bytes) };
  }

  /** What `job` allocates lasts until it returns. */
  run<T>(job: (exports: Exports) => T): T {
    this.#exports ??= new WebAssembly.Instance(this.#module, { host: this.#imports })
      .exports as never;
    // The first page has the module's stack and constants.
    this.#top = PAGE_BYTES;
    let isKept = false;
    try {
      const result = job(this.#exports);
      isKept = this.#top <= MAX_KEPT_BYTES;
      return result;
    } finally {
      if (!isKept) this.#exports = undefined;
    }
  }

  /** An allocation may replace it. */
  get buffer(): ArrayBuffer {
    return this.#exports!.memory.buffer;
  }

  /** Gives the address of that many bytes, which hold what an earlier job left. */
  allocate(bytes: number): number {
    const start = this.#top;
    this.#top += Math.ceil(bytes / 16) * 16;
    if (!(this.#top <= MAX_BYTES)) throw overLimit("It would take over 2 GiB to convert");
    const missing = this.#top - this.buffer.byteLength;
    if (missing > 0) this.#exports!.memory.grow(Math.ceil(missing / PAGE_BYTES));
    return start;
  }

  /** Gives the address of a copy. */
  put({ buffer, byteOffset, byteLength }: Numbers): number {
    const start = this.allocate(byteLength);
    new Uint8Array(this.buffer, start).set(new Uint8Array(buffer, byteOffset, byteLength));
    return start;
  }

  /** Gives a copy. */
  floatsAt(start: number, count: number): Float32Array<ArrayBuffer> {
    return new Float32Array(this.buffer, start, count).slice();
  }
}
