// Loads a model into the addon, as js/runtime/model-reader.ts and js/backend.ts do into wasm.
import type { Binding, Description, ModelHandle } from "../binding/binding.js";
import type { LocalSettings } from "../binding/local-engine.js";
import type { ModelFile } from "../binding/model-file.js";
import type { Engine } from "../engine.js";
import type { ReadModel } from "../runtime/model-reader.js";
import type { OpenFile } from "../transfer.js";
import { BackgroundEngine } from "./background-engine.js";
import { NativeEngine, type NativeSettings } from "./engine.js";
import { MappedFile } from "./mapped-file.js";
import { NativeModel, NativeModelFile } from "./model-file.js";
import { NativeRuntime } from "./runtime.js";

/** It holds the files that it has used, until it is closed. */
export class NativeReader {
  readonly #runtime = NativeRuntime.get();
  readonly #binding: Binding = {
    startThreads: (wanted) => this.#runtime.startThreads(wanted),
    newModel: (maxMemoryBytes) => new NativeModel(this.#runtime.lease, maxMemoryBytes),
  };
  readonly #mapped: MappedFile[] = [];
  readonly #file: NativeModelFile;
  readonly #isInWorker: boolean;
  #description: Description | undefined;

  constructor(maxMemoryBytes: number, isInWorker = false) {
    this.#file = new NativeModelFile(this.#binding, maxMemoryBytes);
    this.#file.candidates = this.#mapped;
    this.#isInWorker = isInWorker;
  }

  binding(): Promise<Binding> {
    return Promise.resolve(this.#binding);
  }

  /** Makes bytes in memory of the downloads that are ordinary files. */
  mapLocalFiles(files: readonly OpenFile[]): void {
    for (const file of files) {
      const { content } = file;
      if (!("chunks" in content && content.local && content.size)) continue;
      const mapped = new MappedFile(this.#runtime, content.local, content.size);
      this.#mapped.push(mapped);
      file.content = mapped.head;
    }
  }

  async read(fill: (file: ModelFile) => unknown, customOps: string[]): Promise<ReadModel> {
    const file = this.#file;
    await fill(file);
    for (const name of customOps) file.handle.addCustomOp(name);
    this.#description = await file.read();
    return { binding: this.#binding, file, description: this.#description };
  }

  readonly prepare = (model: ModelHandle, given: LocalSettings): Promise<Engine> => {
    const { mapped: files, mappedBytes } = this.#file;
    const settings: NativeSettings = { ...given, runtime: this.#runtime, files, mappedBytes };
    const engine = new NativeEngine(settings, (make) => model.newInterpreter(settings, make));
    const hasState = this.#description!.hasState || engine.hasCustomState();
    // A model's worker has nothing else to do.
    return Promise.resolve(this.#isInWorker ? engine : new BackgroundEngine(engine, hasState));
  };

  close(): void {
    this.#file.handle.free();
    for (const file of this.#mapped) file.release();
  }
}
