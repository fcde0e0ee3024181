import { Queue } from "./queue.js";
import { EntryRunner, type Session } from "./runner.js";
import type { Interpreter } from "./runtime/interpreter.js";
import type { Description } from "./runtime/model-file.js";
import type { MemoryUse, Model, ModelMetadata, NodePlacement, Runner } from "./types.js";

// Where an engine lacks the symbol, compilers lower `using` to the registered one.
const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");

const forgotten = new FinalizationRegistry<Interpreter>((interpreter) => interpreter.free());

export class LoadedModel extends EntryRunner implements Model {
  readonly signatures: Readonly<Record<string, Runner>>;
  readonly backend: Model["backend"];
  readonly threads: number;
  readonly metadata: ModelMetadata | undefined;
  readonly #session: Session;
  readonly #description: Description;

  /** Takes ownership of `interpreter`. */
  constructor(interpreter: Interpreter, description: Description, allowsSync: boolean) {
    const session = { interpreter, queue: new Queue(), allowsSync };
    super(session, description.main);
    this.#session = session;
    this.#description = description;
    this.backend = interpreter.settings.backend;
    this.threads = interpreter.settings.threads;
    this.metadata = description.metadata;
    // With no prototype, a key such as "constructor" is only there if the model has it.
    const signatures = Object.create(null) as Record<string, Runner>;
    for (const [key, entry] of description.signatures) {
      signatures[key] = new EntryRunner(session, entry);
    }
    this.signatures = signatures;
    forgotten.register(session, interpreter, session);
  }

  get placement(): readonly NodePlacement[] {
    return this.#session.interpreter.placement();
  }

  get memory(): MemoryUse {
    return this.#session.interpreter.memory();
  }

  fork(): Promise<Model> {
    const { interpreter, queue, allowsSync } = this.#session;
    return queue.add(() => new LoadedModel(interpreter.fork(), this.#description, allowsSync));
  }

  reset(): Promise<void> {
    return this.#session.queue.add(() => this.#session.interpreter.reset());
  }

  dispose(): void {
    const { interpreter, queue } = this.#session;
    forgotten.unregister(this.#session);
    queue.close(() => interpreter.free());
  }

  [DISPOSE](): void {
    this.dispose();
  }
}
