import { overLimit } from "../errors.js";
import { isLitertlm } from "../packed/litertlm.js";
import type { Download } from "../platform/platform.js";
import type { Address } from "../runtime/exports.js";
import type { NativeRuntime } from "./runtime.js";

/** The longest array that Node 20 has. */
const MOST_VIEW_BYTES = 2 ** 32 - 1;

/** The other side of native/mapped_file.cc. Writing to its views would end the process. */
export class MappedFile {
  readonly address: Address;
  readonly size: number;
  /** Its first bytes and its last, until `release`. Below 4 GiB both are all of it. */
  readonly head: Uint8Array;
  readonly tail: Uint8Array;
  readonly #runtime: NativeRuntime;

  constructor(runtime: NativeRuntime, { path, offset }: Download["local"] & {}, size: number) {
    const reply = runtime.ask(() => {
      runtime.setArgument(path);
      return runtime.exports.file_map(offset, size);
    });
    runtime.check(reply.int(), "fetch");
    this.address = reply.size();
    this.size = size;
    this.#runtime = runtime;
    const [data, length] = [reply.size(), Math.min(size, MOST_VIEW_BYTES)];
    this.head = runtime.lend(data, length);
    this.tail = length === size ? this.head : runtime.lend(data + size - length, length);
    if (length === size || !isLitertlm(this.head)) return;
    this.release();
    throw overLimit("only flatrun/text opens a bundle of 4 GiB or more");
  }

  /** It stays mapped for a model that has it. */
  release(): void {
    const { exports } = this.#runtime;
    for (const { buffer } of [this.head, this.tail]) exports.detach(buffer);
    exports.file_release(this.address);
  }

  /** Only for as long as a model has it. */
  checkUnchanged(): void {
    this.#runtime.check(this.#runtime.exports.file_check(this.address), "invalid_model");
  }
}
