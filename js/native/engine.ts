import type { EntryPoint, Lap } from "../binding/binding.js";
import { LocalEngine, type LocalSettings } from "../binding/local-engine.js";
import type { RuntimeInterpreter } from "../runtime/interpreter-handle.js";
import type { Feed } from "../tensors/input.js";
import type { MemoryUse, NodePlacement } from "../types.js";
import { CANCEL_REPEAT_MS } from "../worker/host.js";
import type { MappedFile } from "./mapped-file.js";
import { Run } from "./run.js";
import type { NativeRuntime } from "./runtime.js";

export interface NativeSettings extends LocalSettings {
  runtime: NativeRuntime;
  files: readonly MappedFile[];
  mappedBytes: number;
}

/** Owns one interpreter of the addon. Every call is synchronous. */
export class NativeEngine extends LocalEngine {
  declare readonly settings: NativeSettings;
  /** A run that has ended on another thread, which the next `advance` takes as its own. */
  #ended: Run | undefined;
  #cancelFlag: Int32Array | undefined;

  override fork(): NativeEngine {
    return new NativeEngine(this.settings, (makeKernel) => this.#checked().fork(makeKernel));
  }

  /** Begins a run on another thread. Its result has to be taken with `finish`. */
  start(entry: EntryPoint, feeds: readonly Feed[], timeoutMs: number, isTimed: boolean): Run {
    const handle = this.#checked();
    return handle.guard(() => {
      this.feed(entry, feeds);
      return new Run(handle, entry.subgraph, timeoutMs, isTimed);
    });
  }

  /** `call` is `run` or `profile` with no feeds, and gives the result of a run that has ended. */
  finish<T>(run: Run, call: () => T): T {
    this.#ended = run;
    return call();
  }

  override advance(entry: EntryPoint, timeoutMs: number, resumes: boolean, laps?: Lap[]): boolean {
    const ended = this.#ended;
    this.#ended = undefined;
    if (ended) return ended.settle(laps);
    const handle = this.#checked();
    const flag = this.#cancelFlag;
    if (!flag) return super.advance(entry, timeoutMs, resumes, laps);
    // Only JavaScript can be terminated, so the thread waits here and not in the addon.
    Atomics.store(flag, 0, 0);
    const run = new Run(handle, entry.subgraph, timeoutMs, laps !== undefined);
    while (!run.attend(CANCEL_REPEAT_MS)) if (Atomics.load(flag, 0)) run.cancel();
    return run.settle(laps);
  }

  /** No SharedArrayBuffer can view the addon's own flag, so runs watch this one from now on. */
  override cancelFlag(): Int32Array {
    return (this.#cancelFlag ??= new Int32Array(new SharedArrayBuffer(4)));
  }

  override reset(): void {
    this.#checked();
    super.reset();
  }

  override placement(): NodePlacement[] {
    this.#checked();
    return super.placement();
  }

  override memory(): MemoryUse {
    const use = super.memory();
    const file = use.file + this.settings.mappedBytes;
    return { ...use, file, heap: file + use.packed + use.arena };
  }

  override free(): void {
    super.free();
    this.settings.runtime.heap.forget();
  }

  /** For a call that may read the model's files. */
  #checked(): RuntimeInterpreter {
    const handle = this.held() as RuntimeInterpreter;
    for (const file of this.settings.files) file.checkUnchanged();
    return handle;
  }
}
