// flatrun-thread.js: one worker of the thread pool, in a page or in Node.
import type { Address, Exports } from "./exports.js";
import { instantiate } from "./instantiate.js";

/** First the binary and the memory, and then the thread to run on them. */
export type ThreadMessage =
  | { module: WebAssembly.Module; memory: WebAssembly.Memory }
  | { stackTop: Address; start: Address };

function serve(port: Pick<MessagePort, "onmessage" | "postMessage">): void {
  let exports: Exports;
  port.onmessage = ({ data }: MessageEvent<ThreadMessage>) => {
    if ("module" in data) {
      void instantiate(data.module, data.memory, {}).then((instance) => {
        exports = instance;
        port.postMessage("ready");
      });
    } else {
      exports._emscripten_stack_restore(data.stackTop);
      try {
        exports.thread_main(data.start);
      } catch {
        exports.thread_trapped();
      }
    }
  };
}

if ("importScripts" in globalThis) serve(self as unknown as MessagePort);
else void import("node:worker_threads").then(({ parentPort }) => serve(parentPort as never));
