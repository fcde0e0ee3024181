import { setImmediate } from "node:timers";
import type { Lap } from "../binding/binding.js";
import type { Address } from "../runtime/exports.js";
import type { RuntimeInterpreter } from "../runtime/interpreter-handle.js";
import type { NativeRuntime } from "./runtime.js";

/** One run on a thread of the addon's. Until it has ended, nothing else may use its interpreter. */
export class Run {
  readonly #handle: RuntimeInterpreter;
  readonly #runtime: NativeRuntime;
  readonly #subgraph: number;
  readonly #runner: Address;

  constructor(handle: RuntimeInterpreter, subgraph: number, timeoutMs: number, isTimed: boolean) {
    const runtime = (this.#runtime = handle.runtime as NativeRuntime);
    this.#handle = handle;
    this.#subgraph = subgraph;
    this.#runner = runtime.runners.take();
    runtime.exports.runner_start(this.#runner, handle.address, subgraph, timeoutMs, isTimed);
  }

  /** Whether this thread has no other run under way. */
  get isAlone(): boolean {
    return this.#runtime.runners.busy === 1;
  }

  /** Blocks for up to `ms`, and runs the custom operators that are due. True once it has ended. */
  attend(ms: number): boolean {
    return this.#handle.guard(() => this.#runtime.exports.runner_attend(this.#runner, ms) !== 0);
  }

  /** Resolves once there is something to attend to, and never before the event loop has turned. */
  due(): Promise<void> {
    return this.#runtime.runners.sleep(this.#runner) ?? new Promise((turn) => setImmediate(turn));
  }

  /** A run clears its flag as it starts, so this has to be repeated. */
  cancel(): void {
    this.#handle.cancelFlag()[0] = 1;
  }

  /** Once it has ended, and only once: gives or throws what `InterpreterHandle.run` would. */
  settle(laps?: Lap[]): boolean {
    const { exports, runners } = this.#runtime;
    try {
      return this.#handle.guard(() =>
        this.#handle.settle(this.#subgraph, exports.runner_result(this.#runner), laps),
      );
    } finally {
      runners.giveBack(this.#runner);
    }
  }
}
