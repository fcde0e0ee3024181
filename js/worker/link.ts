import { platform } from "#platform";
import { disposedError, type FlatrunError, wrapError } from "../errors.js";
import type { AssetName, ThreadWorker } from "../platform/platform.js";
import { findScript, laterBinaries } from "../runtime/assets.js";
import type { Answer, Request, Scripts } from "./protocol.js";

const SCRIPTS: readonly AssetName[] = ["flatrun-thread.js", "flatrun-webgpu.js"];

/** The line to one worker. It keeps a process alive only while an answer is due. */
export class Link {
  readonly #worker: ThreadWorker;
  #due: { resolve(answer: Answer): void; reject(error: FlatrunError): void } | undefined;
  #failure: FlatrunError | undefined;

  static async start(): Promise<Link> {
    try {
      const names = [...SCRIPTS, ...laterBinaries()];
      const scripts: Scripts = Object.fromEntries(names.map((name) => [name, findScript(name)]));
      return new Link(await platform.startWorker(findScript(platform.modelWorker), scripts));
    } catch (error) {
      const advice = "Serve it beside the script and allow workers, or leave out `worker`";
      throw wrapError("backend", `${platform.modelWorker} did not start. ${advice}`, error);
    }
  }

  private constructor(worker: ThreadWorker) {
    this.#worker = worker;
    platform.listen(
      worker,
      (answer) => this.#due?.resolve(answer as Answer),
      (cause) => this.end(wrapError("internal", "The model's worker died; load it again", cause)),
    );
    worker.unref?.();
  }

  /** Rejects only if the worker is gone. */
  async ask(request: Request, moved: Transferable[] = []): Promise<Answer> {
    if (this.#failure) throw this.#failure;
    this.#worker.ref?.();
    try {
      return await new Promise((resolve, reject) => {
        this.#due = { resolve, reject };
        this.#worker.postMessage(request, moved as ArrayBuffer[]);
      });
    } finally {
      this.#due = undefined;
      this.#worker.unref?.();
    }
  }

  end(reason = disposedError()): void {
    this.#failure ??= reason;
    this.#due?.reject(this.#failure);
    void this.#worker.terminate();
  }
}
