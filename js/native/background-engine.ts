import { clearInterval, setImmediate, setInterval } from "node:timers";
import { abortError } from "../abort.js";
import type { EntryPoint } from "../binding/binding.js";
import type { Awaitable, Engine, EngineSettings } from "../engine.js";
import { disposedError, type FlatrunError } from "../errors.js";
import type { Feed } from "../tensors/input.js";
import type { MemoryUse, NodePlacement, NodeTime, Tensor } from "../types.js";
import { CANCEL_REPEAT_MS } from "../worker/host.js";
import type { NativeEngine } from "./engine.js";
import type { Run } from "./run.js";

/** The caller waits this long for a run whose last was as brief, since being woken would cost more. */
const BRIEF_MS = 0.5;

/** Does an engine's runs on another thread, so that the event loop stays free. */
export class BackgroundEngine implements Engine {
  readonly settings: EngineSettings;
  readonly #engine: NativeEngine;
  readonly #hasState: boolean;
  #isBlocking = false;
  #wasBrief = false;
  /** Stops the run that is under way. */
  #stop: ((reason: FlatrunError) => void) | undefined;
  /** As they were last read, for the getters to give while the interpreter is the run's. */
  #placement: NodePlacement[] | undefined;
  #memory: MemoryUse | undefined;

  constructor(engine: NativeEngine, hasState: boolean) {
    this.#hasState = hasState;
    this.#engine = engine;
    this.settings = engine.settings;
  }

  blocking<T>(job: () => T): T {
    this.#isBlocking = true;
    try {
      return job();
    } finally {
      this.#isBlocking = false;
    }
  }

  run(
    entry: EntryPoint,
    feeds: readonly Feed[],
    timeoutMs: number,
    signal?: AbortSignal,
  ): Awaitable<Tensor[]> {
    const engine = this.#engine;
    if (this.#isBlocking) return engine.run(entry, feeds, timeoutMs);
    const start = (): Run => engine.start(entry, feeds, timeoutMs, false);
    return this.#perform(start, () => engine.run(entry, [], timeoutMs), signal);
  }

  profile(entry: EntryPoint, feeds: readonly Feed[]): Awaitable<NodeTime[]> {
    const engine = this.#engine;
    if (this.#isBlocking) return engine.profile(entry, feeds);
    const start = (): Run => engine.start(entry, feeds, -1, true);
    return this.#perform(start, () => engine.profile(entry, []));
  }

  reset(): void {
    this.#engine.reset();
  }

  resizeCarried(length: number): void {
    this.#engine.resizeCarried(length);
  }

  fork(): Engine {
    return new BackgroundEngine(this.#engine.fork(), this.#hasState);
  }

  placement(): NodePlacement[] {
    if (!this.#stop) this.#placement = this.#engine.placement();
    return this.#placement!.map((node) => ({ ...node }));
  }

  memory(): MemoryUse {
    if (!this.#stop) this.#memory = this.#engine.memory();
    return { ...this.#memory! };
  }

  assertUsable(): void {
    this.#engine.assertUsable();
  }

  interrupt(): void {
    this.#stop?.(disposedError());
  }

  free(): void {
    this.#engine.free();
  }

  /** `start` begins the run at once, and `take` gives its result once it has ended. */
  async #perform<T>(start: () => Run, take: () => T, signal?: AbortSignal): Promise<T> {
    this.#placement ??= this.#engine.placement();
    this.#memory ??= this.#engine.memory();
    let run: Run | undefined;
    let reason: FlatrunError | undefined;
    let cancelling: NodeJS.Timeout | undefined;
    const stop = (error: FlatrunError): void => {
      reason ??= error;
      run?.cancel();
      cancelling ??= setInterval(() => run?.cancel(), CANCEL_REPEAT_MS);
    };
    const abort = (): void => stop(abortError(signal!));
    try {
      signal?.addEventListener("abort", abort);
      run = start();
      this.#stop = stop;
      await this.#untilEnded(run);
      const result = this.#engine.finish(run, take);
      // A run that ended before it could be stopped has changed the state, and so has to count.
      if (!reason || (this.#hasState && reason.code === "aborted")) return result;
      throw reason;
    } catch (error) {
      throw reason ?? error;
    } finally {
      this.#stop = undefined;
      clearInterval(cancelling);
      signal?.removeEventListener("abort", abort);
    }
  }

  async #untilEnded(run: Run): Promise<void> {
    const start = performance.now();
    if (this.#wasBrief) {
      // First, so that timers, I/O and the start of other runs are not kept waiting.
      await new Promise((turn) => setImmediate(turn));
      if (run.attend(run.isAlone ? BRIEF_MS : 0)) return;
    }
    do await run.due();
    while (!run.attend(0));
    this.#wasBrief = performance.now() - start < BRIEF_MS;
  }
}
