import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { makeRoom, noteRetiredHeap } from "../collector.js";
import { FlatrunError, messageOf } from "../errors.js";
import type { Model } from "../types.js";
import { CANCEL_REPEAT_MS, valueOf } from "../worker/host.js";
import {
  claim,
  type PoolAnswer,
  type PoolGreeting,
  type PoolOffer,
  type PoolRun,
  type PoolTensor,
  type Ticket,
} from "../worker/protocol.js";
import { bytesOf, Growth } from "./growth.js";
import { InputBuffer } from "./input-buffer.js";

/** A run stops itself between layers. One that takes this much longer ends with its thread. */
const GRACE_MS = 250;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Job {
  run: PoolRun;
  /** The caller leaves the inputs alone until the job ends, so it may wait without a copy. */
  isLent: boolean;
  resolve(outputs: PoolTensor[]): void;
  reject(error: unknown): void;
}

/** Loads the model in a new thread, which takes its runs from `port`. */
export type Loader = (port: globalThis.MessagePort) => Promise<Model>;

interface Listener {
  onAnswer(): void;
  /** The worker is disposed. `orphans` were not to blame, and may run elsewhere. */
  onFailure(worker: PoolWorker, orphans: Job[]): void;
  /** The worker is disposed, to give back memory that it no longer needs. */
  onRetirement(worker: PoolWorker): void;
}

interface Offer {
  job: Job;
  /** Rises with each offer to any worker. */
  serial: number;
  ticket: Ticket;
  buffer: InputBuffer;
  inputBytes: number;
  isAbandoned?: boolean;
}

let serial = 0;

const replacedError = (error: FlatrunError): FlatrunError =>
  new FlatrunError(
    "internal",
    `A worker failed, and is replaced: ${messageOf(error.cause ?? error)}`,
    { cause: error },
  );

/** One thread of a pool. It holds its next job while it runs one, so that it never has to wait. */
export class PoolWorker {
  readonly model: Model;
  readonly isStreaming: boolean;
  /** That of the last job that it has answered. */
  answeredSerial = -1;
  readonly #port: MessagePort;
  readonly #listener: Listener;
  #cancelFlag: Int32Array;
  readonly #tickets: Int32Array;
  /** The current job, and the next. */
  readonly #offers: Offer[] = [];
  readonly #buffers = [new InputBuffer(), new InputBuffer()];
  readonly #freeBuffers = [...this.#buffers];
  readonly #growth: Growth;
  /** It gets no next job until it has answered. */
  #isHeldUp = false;
  #deadline: NodeJS.Timeout | undefined;
  #cancelling: NodeJS.Timeout | undefined;

  static async start(load: Loader, listener: Listener): Promise<PoolWorker> {
    const { port1, port2 } = new MessageChannel();
    try {
      return new PoolWorker(await load(port2 as never), port1, listener);
    } catch (error) {
      port1.close();
      throw error;
    }
  }

  private constructor(model: Model, port: MessagePort, listener: Listener) {
    this.model = model;
    this.#port = port;
    this.#listener = listener;
    const greeting = receiveMessageOnPort(port)!.message as PoolGreeting;
    this.#cancelFlag = greeting.cancelFlag;
    this.#tickets = greeting.tickets;
    this.isStreaming = greeting.isStreaming;
    const { heap, planned } = model.memory;
    this.#growth = new Growth(heap + planned, () => this.#retireIfDue());
    port.on("message", (answer: PoolAnswer) => this.#receive(answer));
    // The port closes when the thread dies, and a call on the model then fails with the cause.
    port.on("close", () => {
      model.reset().catch((error: FlatrunError) => this.#fail(replacedError(error)));
    });
    port.unref();
  }

  get isIdle(): boolean {
    return this.#offers.length === 0;
  }

  get wantsNext(): boolean {
    return this.#offers.length === 1 && !this.#isHeldUp && !this.#growth.isStale;
  }

  /** When it was offered its current job, as a serial number. Infinity if it has none. */
  get currentSerial(): number {
    return this.#offers.at(0)?.serial ?? Infinity;
  }

  get nextSerial(): number {
    return this.#offers.at(1)?.serial ?? Infinity;
  }

  /** From now on the job's inputs are in this worker's memory, unless they are lent. */
  offer(job: Job): void {
    const feeds = this.#freeBuffers[0].hold(job.run.feeds);
    if (!job.isLent) job.run.feeds = feeds;
    const ticket: Ticket = [this.#buffers.indexOf(this.#freeBuffers[0]), serial % 2 ** 31];
    Atomics.store(this.#tickets, ...ticket);
    this.#port.postMessage({ ...job.run, feeds, ticket } satisfies PoolOffer);
    const buffer = this.#freeBuffers.shift()!;
    this.#offers.push({ job, serial: serial++, ticket, buffer, inputBytes: bytesOf(feeds) });
    if (this.#offers.length === 1) this.#watchCurrent();
  }

  /** Unless it has begun. Copy its inputs before the next offer to this worker. */
  takeBackNext(): Job | undefined {
    const next = this.#offers.at(1);
    if (!next || !claim(this.#tickets, next.ticket)) return undefined;
    this.#isHeldUp = true;
    return this.#remove(next);
  }

  /** Stops the job if it is here. Gives the one after it, if that had to be taken back. */
  abandon(job: Job): Job | undefined {
    const offer = this.#offers.find((offer) => offer.job === job);
    if (!offer) return undefined;
    if (claim(this.#tickets, offer.ticket)) {
      this.#remove(offer);
      return void this.#retireIfDue();
    }
    // The cancel flag stops whatever runs, so nothing may follow this job.
    const follower = offer === this.#offers[0] ? this.takeBackNext() : undefined;
    const hasEnded = offer !== this.#offers.at(-1);
    if (hasEnded) return undefined;
    this.#isHeldUp = offer.isAbandoned = true;
    this.#watchCurrent();
    return follower;
  }

  /** If it has grown, it retires once it is idle. */
  shrink(): void {
    this.#growth.expire();
  }

  dispose(): void {
    this.#offers.length = 0;
    this.#watchCurrent();
    this.#growth.stop();
    // These views keep the worker's memory until they are collected, and the stack trace of an
    // error may keep this object for long.
    this.#cancelFlag = new Int32Array(1);
    this.#buffers.length = this.#freeBuffers.length = 0;
    noteRetiredHeap(this.#growth.heldBytes);
    setImmediate(() => void makeRoom());
    this.#port.removeAllListeners().close();
    this.model.dispose();
  }

  #receive(answer: PoolAnswer): void {
    const [current] = this.#offers;
    this.answeredSerial = current.serial;
    const held = this.#buffers.reduce((sum, { byteLength }) => sum + byteLength, answer.heapBytes);
    this.#growth.record(held, current.inputBytes + bytesOf(answer.value ?? []));
    try {
      current.job.resolve(valueOf(answer) as PoolTensor[]);
    } catch (thrown) {
      const error = thrown as FlatrunError;
      if (error.code === "internal") return this.#fail(replacedError(error));
      current.job.reject(error);
    }
    this.#remove(current);
    this.#retireIfDue();
    this.#listener.onAnswer();
  }

  #retireIfDue(): void {
    if (!this.isIdle || !this.#growth.isStale) return;
    this.dispose();
    this.#listener.onRetirement(this);
  }

  #remove(offer: Offer): Job {
    const position = this.#offers.indexOf(offer);
    this.#offers.splice(position, 1);
    this.#freeBuffers.push(offer.buffer);
    if (this.isIdle) this.#isHeldUp = false;
    if (position === 0) this.#watchCurrent();
    return offer.job;
  }

  /** Keeps the process alive for the current job, and sees to it that the job ends in time. */
  #watchCurrent(): void {
    clearTimeout(this.#deadline);
    clearInterval(this.#cancelling);
    if (this.isIdle) return this.#port.unref();
    this.#port.ref();
    const [{ job, isAbandoned }] = this.#offers;
    if (isAbandoned) {
      this.#cancelling = setInterval(() => Atomics.store(this.#cancelFlag, 0, 1), CANCEL_REPEAT_MS);
    }
    const timeoutMs = isAbandoned ? 0 : job.run.timeoutMs;
    if (timeoutMs < 0 || timeoutMs + GRACE_MS > LONGEST_TIMER_MS) return;
    this.#deadline = setTimeout(() => this.#timeOut(timeoutMs), timeoutMs + GRACE_MS);
  }

  #timeOut(timeoutMs: number): void {
    // If this thread was blocked, the answer may be waiting.
    const waiting = receiveMessageOnPort(this.#port);
    if (waiting) return this.#receive(waiting.message as PoolAnswer);
    const message = `The run took over ${timeoutMs} ms, so its worker was stopped`;
    this.#fail(new FlatrunError("timeout", message));
  }

  #fail(error: FlatrunError): void {
    const current = this.#offers.at(0);
    // A job that never began is spared, but not by a new worker: it might be passed on for ever.
    const isToBlame =
      current && !(claim(this.#tickets, current.ticket) && this.answeredSerial >= 0);
    const orphans = this.#offers.slice(isToBlame ? 1 : 0).map(({ job }) => job);
    this.dispose();
    if (isToBlame) current.job.reject(error);
    this.#listener.onFailure(this, orphans);
  }
}
