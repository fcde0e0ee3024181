// Takes a model's files into the addon. Views of them end with the load: what is left of one that
// was aborted may go on reading, and here freed memory is not harmless.
import { ModelFile } from "../binding/model-file.js";
import { RuntimeModel } from "../runtime/model-file.js";
import type { MappedFile } from "./mapped-file.js";
import type { NativeRuntime } from "./runtime.js";

export class NativeModel extends RuntimeModel {
  declare readonly runtime: NativeRuntime;
  readonly #views: Uint8Array[] = [];

  override reserveFile(size: number): Uint8Array {
    const { runtime } = this;
    const address = runtime.allocated(runtime.exports.model_reserve_file(this.address, size));
    const view = runtime.lend(address, size);
    this.#views.push(view);
    return view;
  }

  addMapped(name: string, file: MappedFile, offset: number, size: number): void {
    const { runtime, address } = this;
    runtime.setArgument(name);
    runtime.check(runtime.exports.model_add_mapped(address, file.address, offset, size), "limit");
  }

  override free(): void {
    for (const { buffer } of this.#views) this.runtime.exports.detach(buffer);
    super.free();
  }
}

/** It copies no bytes that are part of a mapped file. */
export class NativeModelFile extends ModelFile {
  declare readonly handle: NativeModel;
  /** Those that may be offered. */
  candidates: readonly MappedFile[] = [];
  /** Those that the model has. */
  readonly mapped: MappedFile[] = [];
  /** Of a bundle, only its own part counts. */
  mappedBytes = 0;

  override add(name: string, bytes: Uint8Array): void {
    const file = this.candidates.find(({ head }) => head.buffer === bytes.buffer);
    if (!file) return super.add(name, bytes);
    const isWhole = bytes.length === file.head.length;
    const size = isWhole ? file.size : bytes.length;
    this.handle.addMapped(name, file, bytes.byteOffset, size);
    this.mappedBytes += size;
    this.mapped.push(file);
    // What is read of them later is the zip at their end.
    this.files.push([name, isWhole ? file.tail : bytes]);
  }
}
