// Reads a model's files in a runtime that has its operators, if any has.
import { abortable, ignore } from "../abort.js";
import { laterBinaries } from "./assets.js";
import { acquireCompleteRuntime, acquireRuntime, type Lease } from "./lease.js";
import { type Description, ModelFile } from "./model-file.js";

export interface ReadModel {
  lease: Lease;
  file: ModelFile;
  description: Description;
}

/** It holds the runtimes and the files that it has used, until it is closed. */
export class ModelReader {
  /** The runtime that is tried first. It starts at once, beside the model's download. */
  readonly leasing = acquireRuntime();
  readonly #leases = [this.leasing];
  readonly #files: ModelFile[] = [];
  readonly #signal: AbortSignal;
  readonly #maxMemoryBytes: number | undefined;

  constructor(signal: AbortSignal, maxMemoryBytes?: number) {
    this.#signal = signal;
    this.#maxMemoryBytes = maxMemoryBytes;
  }

  /** `fill` adds the files. `customOps` names the operators that the caller supplies. */
  async read(fill: (file: ModelFile) => unknown, customOps: string[] = []): Promise<ReadModel> {
    const readIn = async (leasing: Promise<Lease>, add: typeof fill): Promise<ReadModel> => {
      const lease = await abortable(leasing, this.#signal);
      const file = new ModelFile(lease.runtime, this.#maxMemoryBytes);
      this.#files.push(file);
      await add(file);
      for (const name of customOps) file.addCustomOp(name);
      return { lease, file, description: await file.read() };
    };
    const first = await readIn(this.leasing, fill);
    if (laterBinaries().length === 0 || first.file.nodes().every((node) => node.isSupported)) {
      return first;
    }
    const leasing = acquireCompleteRuntime();
    this.#leases.push(leasing);
    const { runtime } = await abortable(leasing, this.#signal);
    if (runtime === first.lease.runtime) return first;
    return readIn(leasing, (file) => first.file.copyTo(file));
  }

  close(): void {
    for (const file of this.#files) file.free();
    for (const leasing of this.#leases) void leasing.then((lease) => lease.release(), ignore);
  }
}
