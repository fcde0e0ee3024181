// Sends a program's dispatches to the GPU in batches, and waits for what they give.
import { ignore } from "../abort.js";
import type { BufferSet } from "./buffers.js";
import { type Command, encodePass, MAX_BATCH_DISPATCHES } from "./commands.js";
import type { Gpu } from "./device.js";
import { ReadBack, type Transfer } from "./staging.js";
import { timeCommands } from "./timing.js";
import { hastened } from "./waiting.js";

/** The GPU starts on a short batch while the browser is recording the next, which is longer. */
const FIRST_BATCH_DISPATCHES = 48;
/** In multiplications. A driver answers seconds of work in one batch with a lost device. */
const MAX_BATCH_WORK = 2e10;

/** A program that takes longer is submitted only a batch ahead of the GPU, so that it can be stopped. */
const LONG_MS = 50;

export interface Submission {
  /** What comes before the dispatches, and after them. The second gives what is to be read back. */
  before(encoder: GPUCommandEncoder): void;
  after(encoder: GPUCommandEncoder): Transfer[];
  /** Throws if the run is to stop. */
  check(): void;
  /** For work that can be done while the GPU does its own. */
  meanwhile(): void;
  /** Only for a profile. */
  addTime?(node: number, ms: number): void;
}

function batchesOf(commands: readonly Command[]): Command[][] {
  const batches: Command[][] = [[]];
  let work = 0;
  let most = FIRST_BATCH_DISPATCHES;
  for (const command of commands) {
    if (batches.at(-1)!.length === most || work > MAX_BATCH_WORK) {
      batches.push([]);
      most = Math.min(most * 3, MAX_BATCH_DISPATCHES);
      work = 0;
    }
    batches.at(-1)!.push(command);
    work += command.work;
  }
  return batches;
}

export class Submitter {
  readonly readBack: ReadBack;
  readonly #gpu: Gpu;
  readonly #commands: readonly Command[];
  /** The next run's batches, which were encoded while the GPU did the last run's. */
  #encoded: GPUCommandBuffer[] = [];
  /** How long the latest run took, if anyone waited for it. */
  #ms: number | undefined;

  constructor(gpu: Gpu, buffers: BufferSet, commands: readonly Command[]) {
    this.readBack = new ReadBack(buffers);
    this.#gpu = gpu;
    this.#commands = commands;
  }

  /** For when a command has changed. */
  forget(): void {
    this.#encoded = [];
  }

  /** Resolves to what `read` makes of the bytes of each transfer. */
  async submit<T>(submission: Submission, read: (parts: Uint8Array[]) => T): Promise<T> {
    const gpu = this.#gpu;
    const { queue } = gpu.device;
    const start = performance.now();
    const batches = submission.addTime ? [[]] : batchesOf(this.#commands);
    const encoded = this.#encoded.splice(0);
    const isSteady = this.#ms !== undefined && this.#ms < LONG_MS && !submission.addTime;
    const checks: Promise<void>[] = [];
    let transfers: Transfer[] = [];
    let earlier: Promise<unknown> | undefined;
    if (submission.addTime) await this.#profile(submission);
    for (const [i, batch] of batches.entries()) {
      const submitted = gpu.checked(() => {
        const parts = [];
        if (i === 0 && !submission.addTime) parts.push(this.#encode((it) => submission.before(it)));
        if (batch.length > 0) parts.push(encoded[i] ?? this.#encode((it) => encodePass(it, batch)));
        if (i + 1 === batches.length)
          parts.push(this.#encode((it) => (transfers = submission.after(it))));
        queue.submit(parts);
      });
      submitted.catch(ignore);
      checks.push(submitted);
      if (i + 1 === batches.length) break;
      const latest = isSteady ? undefined : queue.onSubmittedWorkDone();
      latest?.catch(ignore);
      // Even an empty wait lets the browser pass on what was submitted.
      await (earlier && hastened(gpu.device, earlier));
      earlier = latest;
      submission.check();
    }
    if (transfers.length === 0) {
      await Promise.all(checks);
      this.#ms ??= performance.now() - start;
      return read([]);
    }

    const mapping = hastened(gpu.device, this.readBack.map(transfers), isSteady ? this.#ms : 0);
    // All are waited for, so that no mapping is left pending after an error.
    const settling = Promise.allSettled([
      mapping,
      this.#prepareNext(submission, isSteady ? batches : []),
      ...checks,
    ]);
    const [mapped, ...others] = await settling;
    const failure = [...others, mapped].find(({ status }) => status === "rejected");
    if (failure) {
      this.forget();
      if (mapped.status === "fulfilled") this.readBack.use(transfers, ignore);
      throw (failure as PromiseRejectedResult).reason;
    }
    if (!submission.addTime) this.#ms = performance.now() - start;
    return this.readBack.use(transfers, read);
  }

  async #prepareNext(submission: Submission, batches: readonly Command[][]): Promise<void> {
    // The browser passes on what was submitted in a microtask, which must come first.
    await Promise.resolve();
    submission.meanwhile();
    this.#encoded = batches.map((batch) => this.#encode((it) => encodePass(it, batch)));
  }

  async #profile(submission: Submission): Promise<void> {
    const gpu = this.#gpu;
    await gpu.checked(() => gpu.device.queue.submit([this.#encode((it) => submission.before(it))]));
    const times = await timeCommands(gpu, this.#commands);
    this.#commands.forEach(({ node }, i) => submission.addTime!(node, times[i]));
  }

  #encode(record: (encoder: GPUCommandEncoder) => unknown): GPUCommandBuffer {
    const encoder = this.#gpu.device.createCommandEncoder();
    record(encoder);
    return encoder.finish();
  }
}
