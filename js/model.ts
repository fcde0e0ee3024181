import { makeRoom, unwatch, watch } from "./collector.js";
import { DISPOSE } from "./dispose.js";
import type { Engine } from "./engine.js";
import { onlyOne } from "./names.js";
import { Queue } from "./queue.js";
import { recordOf } from "./record.js";
import { EntryRunner, type Session } from "./runner.js";
import type { Description } from "./binding/binding.js";
import type { MemoryUse, Model, ModelMetadata, NodePlacement, Runner } from "./types.js";

function close({ engine, queue }: Session): void {
  queue.close(() => engine.free());
}

export class LoadedModel extends EntryRunner implements Model {
  readonly signatures: Readonly<Record<string, Runner>>;
  readonly backend: Model["backend"];
  readonly threads: number;
  readonly device: GPUDevice | undefined;
  readonly metadata: ModelMetadata | undefined;
  readonly carried: Model["carried"];
  readonly #session: Session;
  readonly #description: Description;

  /** Takes ownership of `engine`. */
  constructor(engine: Engine, description: Description, allowsSync: boolean) {
    const session = { engine, queue: new Queue(), allowsSync };
    super(session, description.main, onlyOne(description.signatures)?.[1]);
    this.#session = session;
    this.#description = description;
    this.backend = engine.settings.backend;
    this.threads = engine.settings.threads;
    this.device = engine.device;
    this.metadata = description.metadata;
    this.carried = description.carried ?? [];
    this.signatures = recordOf(
      description.signatures.map(([key, entry]) => [key, new EntryRunner(session, entry)]),
    );
    watch(session, description, close.bind(undefined, { ...session }));
  }

  get placement(): readonly NodePlacement[] {
    return this.#session.engine.placement();
  }

  get memory(): MemoryUse {
    return this.#session.engine.memory();
  }

  async fork(): Promise<Model> {
    const { engine, queue, allowsSync } = this.#session;
    const fork = await queue.add(() => engine.fork());
    // Afterwards, since the model would be busy for as long as its queue waited.
    await makeRoom();
    return new LoadedModel(fork, this.#description, allowsSync);
  }

  reset(): Promise<void> {
    return this.#session.queue.add(() => this.#session.engine.reset());
  }

  /** For flatrun/text: gives the open axes of the carried tensors this length, until a reset. */
  resizeCarried(length: number): Promise<void> {
    return this.#session.queue.add(() => this.#session.engine.resizeCarried(length));
  }

  dispose(): void {
    unwatch(this.#session);
    close(this.#session);
    this.#session.engine.interrupt?.();
  }

  [DISPOSE](): void {
    this.dispose();
  }
}
