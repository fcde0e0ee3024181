import { addMetadata } from "../packed/metadata.js";
import type { FileSink, NamedFile } from "../transfer.js";
import { type Binding, type Description, HEAP_BYTES, type ModelHandle } from "./binding.js";

/** Takes a model's files: first the .tflite file, then any of external weights. */
export class ModelFile implements FileSink {
  readonly handle: ModelHandle;
  readonly #maxMemoryBytes: number;
  #open: Uint8Array | undefined;
  protected readonly files: NamedFile[] = [];

  constructor(binding: Binding, maxMemoryBytes = HEAP_BYTES) {
    this.handle = binding.newModel(maxMemoryBytes);
    this.#maxMemoryBytes = maxMemoryBytes;
  }

  reserve(size: number): Uint8Array {
    return (this.#open = this.handle.reserveFile(size));
  }

  add(name: string, bytes: Uint8Array): void {
    if (bytes !== this.#open) {
      this.handle.dropFile();
      this.reserve(bytes.length).set(bytes);
    }
    this.files.push([name, this.#open!]);
    this.handle.closeFile(name, bytes.length);
  }

  /** Adds its files to another, of another binding. */
  copyTo(target: FileSink): void {
    for (const [name, bytes] of this.files) target.add(name, bytes);
  }

  /** Verifies the files that were added. */
  async read(): Promise<Description> {
    const [description, metadataBlock] = this.handle.read();
    await addMetadata(description, metadataBlock, this.files[0][1], this.#maxMemoryBytes);
    return description;
  }
}
