import { addMetadata } from "../packed/metadata.js";
import type { FileSink, NamedFile } from "../transfer.js";
import type { ModelMetadata, Runner, TensorInfo } from "../types.js";
import type { Address } from "./exports.js";
import { HEAP_BYTES } from "./heap.js";
import type { Runtime } from "./runtime.js";

/** A way into a model: its first subgraph, or a signature. */
export interface EntryPoint {
  subgraph: number;
  inputs: readonly TensorInfo[];
  outputs: readonly TensorInfo[];
  subgraphOrder: Runner["subgraphOrder"];
  /** Why a signature cannot run, if it names a tensor that is not there. Else empty. */
  fault?: string;
  /** By index, the tensors whose values `carry` keeps for the next run. */
  carriedOutputs?: ReadonlySet<number>;
}

export interface Description {
  main: EntryPoint;
  signatures: [key: string, EntryPoint][];
  /** Whether a run may read a resource variable that an earlier run assigned. */
  isStreaming: boolean;
  /** Whether it is streaming, or keeps anything else between runs, as a fused LSTM does. */
  hasState: boolean;
  metadata?: ModelMetadata;
  missingFile: string | undefined;
}

/** A model's files in the heap: first the .tflite file, then any of external weights. */
export class ModelFile implements FileSink {
  readonly address: Address;
  readonly #runtime: Runtime;
  readonly #maxMemoryBytes: number;
  #open: Uint8Array | undefined;
  readonly #files: NamedFile[] = [];

  constructor(runtime: Runtime, maxMemoryBytes = HEAP_BYTES) {
    this.#runtime = runtime;
    this.#maxMemoryBytes = maxMemoryBytes;
    this.address = runtime.guard(() =>
      runtime.allocated(runtime.exports.model_new(maxMemoryBytes)),
    );
  }

  reserve(size: number): Uint8Array {
    const runtime = this.#runtime;
    return runtime.guard(() => {
      const address = runtime.allocated(runtime.exports.model_reserve_file(this.address, size));
      return (this.#open = runtime.heap.bytes(address, size));
    });
  }

  add(name: string, bytes: Uint8Array): void {
    const runtime = this.#runtime;
    if (bytes !== this.#open) {
      runtime.guard(() => runtime.exports.model_drop_file(this.address));
      this.reserve(bytes.length).set(bytes);
    }
    this.#files.push([name, this.#open!]);
    runtime.guard(() => {
      runtime.setArgument(name);
      runtime.check(runtime.exports.model_close_file(this.address, bytes.length), "limit");
    });
  }

  /** Adds its files to another, in another runtime's heap. */
  copyTo(target: FileSink): void {
    for (const [name, bytes] of this.#files) target.add(name, bytes);
  }

  addCustomOp(name: string): void {
    const runtime = this.#runtime;
    runtime.guard(() => {
      runtime.setArgument(name);
      runtime.exports.model_add_custom_op(this.address);
    });
  }

  /** Verifies the files that were added. */
  async read(): Promise<Description> {
    const runtime = this.#runtime;
    const [description, metadataBlock] = runtime.guard((): [Description, Uint8Array] => {
      runtime.check(runtime.exports.model_read(this.address), "invalid_model");
      const reply = runtime.reply(runtime.exports.model_describe(this.address));
      const entryPoint = (subgraph: number, read: () => TensorInfo): EntryPoint => ({
        subgraph,
        inputs: reply.list(read),
        outputs: reply.list(read),
        subgraphOrder: { inputs: reply.array(Int32Array), outputs: reply.array(Int32Array) },
      });
      const renamed = (): TensorInfo => ({ ...reply.tensorInfo(), name: reply.text() });
      const description: Description = {
        main: entryPoint(0, () => reply.tensorInfo()),
        signatures: reply.list(() => [
          reply.text(),
          { ...entryPoint(reply.int(), renamed), fault: reply.text() },
        ]),
        isStreaming: reply.int() !== 0,
        hasState: reply.int() !== 0,
        missingFile: reply.int() ? reply.text() : undefined,
      };
      return [description, reply.array(Uint8Array)];
    });
    if (metadataBlock.length > 0) {
      await addMetadata(description, metadataBlock, this.#files[0][1], this.#maxMemoryBytes);
    }
    return description;
  }

  /** Those of every subgraph, once the files are read. */
  nodes(): { op: string; isSupported: boolean }[] {
    const reply = this.#runtime.ask((exports) => exports.model_nodes(this.address));
    const readNode = () => ({ op: reply.text(), isSupported: reply.int() !== 0 });
    return reply.list(() => reply.list(readNode)).flat();
  }

  /** See core/graph/intermediates.h. */
  exposeIntermediates(main: EntryPoint, isolate: boolean): void {
    const reply = this.#runtime.ask((exports) =>
      exports.model_expose_intermediates(this.address, isolate),
    );
    const results = reply.list((node) => reply.list(() => ({ ...reply.tensorInfo(), node })));
    main.outputs = [...main.outputs, ...results.flat()];
    main.inputs = [...main.inputs, ...reply.list(() => reply.tensorInfo())];
  }

  /** About how many multiplications a run takes, at the shapes that the file declares. */
  work(): number {
    return this.#runtime.guard(() => this.#runtime.exports.gpu_model_work(this.address));
  }

  /** Interpreters keep what they need of it. */
  free(): void {
    const runtime = this.#runtime;
    if (!runtime.hasTrapped) runtime.guard(() => runtime.exports.model_free(this.address));
  }
}
