import { availableParallelism } from "node:os";
import type { Address } from "../runtime/exports.js";
import type { Runtime } from "../runtime/runtime.js";
import type { NativeExports } from "./addon.js";

/** The threads of native/runner.h. There is one for each run that is under way. */
export class Runners {
  busy = 0;
  readonly #runtime: Runtime;
  readonly #exports: NativeExports;
  readonly #mostIdle = availableParallelism();
  /** The last one is the likeliest to be awake. */
  readonly #idle: Address[] = [];
  readonly #sleepers = new Map<Address, () => void>();

  constructor(runtime: Runtime, exports: NativeExports) {
    this.#runtime = runtime;
    this.#exports = exports;
  }

  take(): Address {
    const runner = this.#idle.pop() ?? this.#runtime.allocated(this.#exports.runner_new());
    this.busy++;
    return runner;
  }

  giveBack(runner: Address): void {
    this.busy--;
    if (this.#idle.push(runner) > this.#mostIdle) this.#exports.runner_free(this.#idle.shift()!);
  }

  /** Resolves once the runner needs attention. Undefined if it does already. */
  sleep(runner: Address): Promise<void> | undefined {
    if (!this.#exports.runner_sleep(runner)) return undefined;
    if (this.#sleepers.size === 0) this.#exports.session_stay_alive(true);
    return new Promise((resolve) => this.#sleepers.set(runner, resolve));
  }

  wake(runner: Address): void {
    this.#sleepers.get(runner)!();
    this.#sleepers.delete(runner);
    if (this.#sleepers.size === 0) this.#exports.session_stay_alive(false);
  }
}
