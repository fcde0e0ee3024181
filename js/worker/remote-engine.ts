import { abortable, abortError } from "../abort.js";
import type { Draw, Engine, EngineSettings } from "../engine.js";
import { disposedError } from "../errors.js";
import type { EntryPoint } from "../binding/binding.js";
import { type Feed, snapshot } from "../tensors/input.js";
import type { MemoryUse, NodePlacement, NodeTime, Tensor } from "../types.js";
import { valueOf, type WorkerHost } from "./host.js";
import type { Answer, Call, EngineState, RunInputs } from "./protocol.js";

/** About what an idle worker takes. */
const WORKER_BYTES = 16 << 20;

/** Stands in for one engine of a worker. */
export class RemoteEngine implements Engine {
  readonly id: number;
  entries: readonly EntryPoint[] = [];
  readonly #host: WorkerHost;
  /** Filled in by the first answer, and gone once the engine is freed. */
  #state: EngineState | undefined = {} as EngineState;
  #currentCall: AbortController | undefined;

  constructor(host: WorkerHost) {
    this.#host = host;
    this.id = host.newId();
  }

  get settings(): EngineSettings {
    return this.#usable().settings;
  }

  get workerBytes(): number {
    return this.settings.threads * WORKER_BYTES;
  }

  run(
    entry: EntryPoint,
    feeds: readonly Feed[],
    timeoutMs: number,
    signal?: AbortSignal,
    draw?: Draw,
  ): Promise<Tensor[]> {
    return this.#call({ method: "run", ...this.#inputs(entry, feeds), timeoutMs, draw }, signal);
  }

  profile(entry: EntryPoint, feeds: readonly Feed[]): Promise<NodeTime[]> {
    return this.#call({ method: "profile", ...this.#inputs(entry, feeds) });
  }

  reset(): Promise<void> {
    return this.#call({ method: "reset" });
  }

  resizeCarried(length: number): Promise<void> {
    return this.#call({ method: "resizeCarried", length });
  }

  async fork(): Promise<Engine> {
    this.#usable();
    const fork = new RemoteEngine(this.#host);
    fork.entries = this.entries;
    try {
      await this.#call({ method: "fork", parent: this.id }, undefined, fork);
      return fork;
    } catch (error) {
      fork.free();
      throw error;
    }
  }

  placement(): NodePlacement[] {
    return structuredClone(this.#usable().placement);
  }

  memory(): MemoryUse {
    return { ...this.#usable().memory };
  }

  assertUsable(): void {
    this.#usable();
  }

  interrupt(): void {
    this.#currentCall?.abort(disposedError());
    this.free();
  }

  free(): void {
    const state = this.#state;
    if (state) this.#host.release(this.id, state.cancelFlag ? state.memory.heap : 0);
    this.#state = undefined;
  }

  /** Notes what an answer says of this engine, and gives its value. */
  receive<T>(answer: Answer): T {
    if (this.#state) Object.assign(this.#state, answer.state);
    return valueOf(answer) as T;
  }

  #usable(): EngineState {
    if (!this.#state) throw disposedError();
    return this.#state;
  }

  #inputs(entry: EntryPoint, feeds: readonly Feed[]): RunInputs {
    return { entry: this.entries.indexOf(entry), feeds: feeds.map(snapshot) };
  }

  /** Rejects as soon as it is stopped, though the worker may take a moment longer. */
  async #call<T>(call: Call, caller?: AbortSignal, subject: RemoteEngine = this): Promise<T> {
    const { cancelFlag } = this.#usable();
    if (caller?.aborted) throw abortError(caller);
    const stopping = (this.#currentCall = new AbortController());
    const { signal } = stopping;
    const abort = (): void => stopping.abort(abortError(caller!));
    caller?.addEventListener("abort", abort);
    try {
      const answering = this.#host.call({ ...call, id: subject.id }, signal, cancelFlag);
      // An answer that comes too late for the caller still says how the engine has changed.
      const receiving = answering.then((answer) => subject.receive<T>(answer));
      const value = await abortable(receiving, signal);
      // The host takes a signal that has fired to mean that the call was rejected.
      signal.throwIfAborted();
      return value;
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      caller?.removeEventListener("abort", abort);
    }
  }
}
