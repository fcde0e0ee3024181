// Reads a model's files in a runtime that has its operators, if any has.
import { abortable, ignore } from "../abort.js";
import type { Binding, Description } from "../binding/binding.js";
import { ModelFile } from "../binding/model-file.js";
import { laterBinaries } from "./assets.js";
import { acquireCompleteRuntime, acquireRuntime, type Lease } from "./lease.js";
import { wasmBinding } from "./model-file.js";

export interface ReadModel {
  binding: Binding;
  file: ModelFile;
  description: Description;
}

/** It holds the runtimes and the files that it has used, until it is closed. */
export class ModelReader {
  /** The runtime that is tried first. It starts at once, beside the model's download. */
  readonly #leasing: Promise<Lease>;
  readonly #leases: Promise<Lease>[];
  readonly #files: ModelFile[] = [];
  readonly #signal: AbortSignal;
  readonly #maxMemoryBytes: number | undefined;

  /** `opensAxes`: only a complete binary can do that. */
  constructor(signal: AbortSignal, maxMemoryBytes?: number, opensAxes?: boolean) {
    this.#leases = [(this.#leasing = opensAxes ? acquireCompleteRuntime() : acquireRuntime())];
    this.#signal = signal;
    this.#maxMemoryBytes = maxMemoryBytes;
  }

  /** The binding that is tried first. */
  async binding(): Promise<Binding> {
    return wasmBinding(await this.#leasing);
  }

  /** `fill` adds the files. `customOps` names the operators that the caller supplies. */
  async read(fill: (file: ModelFile) => unknown, customOps: string[] = []): Promise<ReadModel> {
    const readIn = async (leasing: Promise<Lease>, add: typeof fill): Promise<ReadModel> => {
      const binding = wasmBinding(await abortable(leasing, this.#signal));
      const file = new ModelFile(binding, this.#maxMemoryBytes);
      this.#files.push(file);
      await add(file);
      for (const name of customOps) file.handle.addCustomOp(name);
      return { binding, file, description: await file.read() };
    };
    const first = await readIn(this.#leasing, fill);
    const { handle } = first.file;
    if (laterBinaries().length === 0 || handle.nodes().every((it) => it.isSupported)) return first;
    const leasing = acquireCompleteRuntime();
    this.#leases.push(leasing);
    const { runtime } = await abortable(leasing, this.#signal);
    if (runtime === (await this.#leasing).runtime) return first;
    return readIn(leasing, (file) => first.file.copyTo(file));
  }

  close(): void {
    for (const file of this.#files) file.handle.free();
    for (const leasing of this.#leases) void leasing.then((lease) => lease.release(), ignore);
  }
}
