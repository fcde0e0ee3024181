import { abortError } from "../abort.js";
import type { FlatrunError } from "../errors.js";
import type { Interpreter, Lap } from "../runtime/interpreter.js";
import type { Backend } from "./backend.js";
import type { CarriedValues } from "./carried.js";
import { Places, type Request } from "./places.js";
import type { Program } from "./program.js";
import { checkFitsBuffer } from "./tensors.js";

export interface Job extends Request {
  timeoutMs: number;
  signal?: AbortSignal;
  /** Only for a profile. */
  laps?: Lap[];
  /** Returns if the CPU may go on without the GPU, and else throws. */
  onFailure(error: FlatrunError): void;
}

/** One run. The interpreter does the CPU's nodes, and pauses once it has a plan and at each program. */
export class Run {
  readonly #backend: Backend;
  readonly #interpreter: Interpreter;
  readonly #job: Job;
  readonly #places: Places;
  #hasFailed = false;
  /** A time-out or an abort, which is no failure of the GPU. */
  #stop: unknown;

  constructor(backend: Backend, interpreter: Interpreter, carried: CarriedValues, job: Job) {
    this.#backend = backend;
    this.#interpreter = interpreter;
    this.#job = job;
    this.#places = new Places(backend, interpreter, carried, job);
  }

  /** `deliver` takes the outputs from where they are. */
  async outputs<T>(deliver: (places: Places) => T | Promise<T>): Promise<T> {
    const [interpreter, places] = [this.#interpreter, this.#places];
    const { entry, timeoutMs, laps, keepsOutputs } = this.#job;
    if (keepsOutputs) entry.outputs.forEach(checkFitsBuffer);
    try {
      places.shapeInputs();
      interpreter.inside(({ exports }, address) =>
        exports.gpu_pause_once_prepared(address, entry.subgraph),
      );
      interpreter.advance(entry, timeoutMs, false, laps);
      const downloads = places.placeInputs();
      if (downloads) await downloads;
      while (!interpreter.advance(entry, timeoutMs, true, laps)) {
        await this.#serve(this.#backend.paused!);
      }
      return await this.#deliver(deliver);
    } finally {
      places.destroy();
    }
  }

  /** After a run that has ended. The interpreter itself abandons one that is left paused. */
  async #deliver<T>(deliver: (places: Places) => T | Promise<T>): Promise<T> {
    try {
      const error = this.#backend.takeError();
      if (error) this.#job.onFailure(error);
      return await deliver(this.#places);
    } catch (error) {
      this.#interpreter.abandonRun();
      throw error;
    }
  }

  readonly #check = (): void => {
    const { signal } = this.#job;
    try {
      if (signal?.aborted) throw abortError(signal);
      this.#interpreter.inside((runtime, address) =>
        runtime.check(runtime.exports.gpu_poll(address), "run_failed"),
      );
    } catch (error) {
      throw (this.#stop = error);
    }
  };

  /** False after a fault: the inputs hold something that only the CPU gets right. */
  async #runOnGpu(program: Program): Promise<boolean> {
    if (!program.isReady) await program.ready;
    const [{ flag }, { drawer }] = [program, this.#backend];
    const { entry, laps, draw } = this.#job;
    if (draw && !drawer.isReady) await drawer.prepare();
    const exchange = this.#places.exchangeWith(program);
    return program.submitter.submit(
      {
        before(encoder) {
          exchange.feed(encoder);
          if (flag) encoder.clearBuffer(flag.buffer);
        },
        after(encoder) {
          const transfers = [flag ?? [], exchange.drain(encoder)].flat();
          program.submitter.readBack.encode(encoder, transfers);
          return transfers;
        },
        check: this.#check,
        meanwhile: exchange.makeRoom,
        addTime: laps && ((node, ms) => laps.push({ subgraph: entry.subgraph, node, ms })),
      },
      (parts) => {
        if (flag && parts.shift()![0] !== 0) return false;
        exchange.receive(parts);
        return true;
      },
    );
  }

  async #serve(program: Program): Promise<void> {
    const { gpu } = this.#backend;
    try {
      if (!this.#hasFailed && (await this.#runOnGpu(program))) return;
    } catch (error) {
      if (error === this.#stop || (error as FlatrunError).code === "limit") throw error;
      // The news of a loss may be a moment behind the failure that it caused.
      await gpu.isAlive();
      this.#job.onFailure(gpu.failure(error));
      this.#hasFailed = true;
    }
    await this.#places.moveToHeap(program);
    this.#interpreter.inside((runtime, address) =>
      runtime.check(
        runtime.exports.gpu_run_on_cpu(address, this.#job.entry.subgraph),
        "run_failed",
      ),
    );
  }
}
