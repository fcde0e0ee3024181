// flatrun-codec.cjs: a thread that decodes large requests, or prints large answers.
import { parentPort } from "node:worker_threads";
import { wrapError } from "../../../errors.js";
import { type Answer, buffersOf } from "../../../worker/protocol.js";
import { collectGarbage, free } from "../memory.js";
import type { Inference } from "./request.js";
import { type TaskMessage, TASKS } from "./tasks.js";

/** V8 leaves the garbage of an idle thread where it is. */
const collection = setTimeout(collectGarbage, 1000);

parentPort!.on("message", ({ name, args }: TaskMessage) => {
  const task = TASKS[name] as (...given: unknown[]) => Inference | Uint8Array;
  try {
    const value = task(...args);
    const moved = new Set(buffersOf("feeds" in value ? value.feeds : [{ data: value }]));
    parentPort!.postMessage({ value } satisfies Answer, [...moved]);
  } catch (thrown) {
    const { code, message } = wrapError("internal", "The server's thread failed", thrown);
    parentPort!.postMessage({ error: { code, message, cause: undefined } } satisfies Answer);
  }
  free(args[0]);
  collection.refresh();
});
