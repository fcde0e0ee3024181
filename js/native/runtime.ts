// The addon has the exports of the wasm binary, so js/runtime drives it too. This is where they differ.
import type { Address, ReplyAddress } from "../runtime/exports.js";
import { Heap } from "../runtime/heap.js";
import type { Lease } from "../runtime/lease.js";
import { Reply } from "../runtime/reply.js";
import { kernelImports, Runtime } from "../runtime/runtime.js";
import { loadAddon, type NativeExports } from "./addon.js";
import { NativeHeap } from "./heap.js";
import { Runners } from "./runners.js";

/** Sizes and addresses take two words. */
class NativeReply extends Reply {
  override size(): number {
    return this.real();
  }
}

/** One session of the addon. It serves all of a thread's models, and lasts as long as the thread. */
export class NativeRuntime extends Runtime {
  static #current: NativeRuntime | undefined;
  declare readonly exports: NativeExports;
  declare readonly heap: NativeHeap;
  readonly runners: Runners;
  readonly lease: Lease = { runtime: this, another: () => this.lease, release() {} };

  static get(): NativeRuntime {
    if (this.#current && !this.#current.hasTrapped) return this.#current;
    const exports = loadAddon().connect({
      ...kernelImports(() => runtime),
      wake: (runner) => runtime.runners.wake(runner),
    });
    const runtime: NativeRuntime = new NativeRuntime(exports);
    return (this.#current = runtime);
  }

  private constructor(exports: NativeExports) {
    // The addon starts its threads itself.
    const threads = { start: (count: number) => Promise.resolve(count), terminate() {} };
    super(exports, new NativeHeap(exports), threads);
    this.runners = new Runners(this, exports);
  }

  /** Its first word is its length. */
  override reply(address: ReplyAddress): Reply {
    const [words] = this.heap.view(Uint32Array, this.allocated(address), 1);
    const { buffer } = this.heap.bytes(address, words * 4).slice();
    return new NativeReply(new Heap({ buffer }), 4);
  }

  /** Bytes that the caller has to detach before they are freed. */
  lend(address: Address, length: number): Uint8Array {
    return new Uint8Array(this.exports.view(address, length));
  }
}
