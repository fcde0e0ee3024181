import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { valueOf } from "../../../worker/host.js";
import type { Answer } from "../../../worker/protocol.js";
import { type TaskMessage, TASKS, type Tasks } from "./tasks.js";

/** The garbage of one slice dies young, so more room would only be more resident memory. */
const YOUNG_GENERATION_MB = 6;

/** Threads for the tasks of a codec, started as they are needed. Tasks are taken in order. */
export class CodecThreads {
  readonly #idle: Worker[] = [];
  readonly #waiting: (() => void)[] = [];
  #vacancies: number;

  constructor(size: number) {
    this.#vacancies = size;
  }

  /** A small task is done on this thread, which is quicker than a message. */
  async perform<Name extends keyof Tasks>(
    name: Name,
    args: Parameters<Tasks[Name]>,
    { isSmall, signal }: { isSmall: boolean; signal: AbortSignal },
  ): Promise<ReturnType<Tasks[Name]>> {
    if (isSmall) return Reflect.apply(TASKS[name], undefined, args) as ReturnType<Tasks[Name]>;
    if (this.#vacancies > 0) this.#vacancies--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      signal.throwIfAborted();
      return valueOf(await this.#ask({ name, args })) as ReturnType<Tasks[Name]>;
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#vacancies++;
    }
  }

  /** If the thread dies this rejects, and the next task starts another. */
  async #ask(message: TaskMessage): Promise<Answer> {
    const thread =
      this.#idle.pop() ??
      new Worker(join(__dirname, "flatrun-codec.cjs"), {
        execArgv: [],
        resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
      });
    thread.postMessage(message, [message.args[0].buffer as ArrayBuffer]);
    const [answer] = (await once(thread, "message")) as [Answer];
    this.#idle.push(thread);
    return answer;
  }
}
