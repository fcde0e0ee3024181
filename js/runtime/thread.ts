// flatrun-thread.js: one worker of the thread pool, in a page or in Node.
import { type ParentPort, withParent } from "../platform/parent.js";
import type { Address, Exports } from "./exports.js";
import { instantiate } from "./instantiate.js";

/** First the binary and the memory, and then the thread to run on them. */
export type ThreadMessage =
  | { module: WebAssembly.Module; memory: WebAssembly.Memory }
  | { stackTop: Address; start: Address };

function serve(port: ParentPort): void {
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

withParent(serve);
