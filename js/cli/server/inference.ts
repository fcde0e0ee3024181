// Takes an inference request from its first byte to its answer's last, within the server's budgets.
import type { Request, Response } from "express";
import { invalidInput, quote } from "../../errors.js";
import { bytesOf } from "../../node/growth.js";
import type { PoolTensor } from "../../worker/protocol.js";
import { runnerOf } from "../signature.js";
import { bytesToSend, type Output, sendAnswer } from "./answer.js";
import { readBody } from "./body.js";
import { Budget, type Claim } from "./budget.js";
import { HEADER_LENGTH } from "./codec/binary.js";
import { metadataOf } from "./codec/datatypes.js";
import {
  bytesPerJsonByte,
  type EntryTensors,
  type Inference,
  takesBinaryAsItIs,
} from "./codec/request.js";
import { CodecThreads } from "./codec/threads.js";
import { free } from "./memory.js";
import type { ServedModel } from "./model.js";

/** A model has this one version, for the clients that always name one. */
export const MODEL_VERSION = "1";

const LOGGED_ID_LENGTH = 128;
/** So much JSON parses in well under a millisecond, which the main thread can spare. */
const SMALL_JSON_BYTES = 1 << 14;
/** About what the objects of a request and its connection take. */
const OVERHEAD_BYTES = 1 << 14;

export interface InferenceOptions {
  workers: number;
  maxBodyBytes: number;
  maxPendingBytes: number;
  /** For each budget, how many requests may wait for it. */
  maxWaiting: number;
  timeoutMs: number;
}

export type Budgets = Record<"requests" | "answers" | "largeRuns", Budget>;
type Claims = Record<keyof Budgets, Claim>;

function abortedOnClose(response: Response): AbortSignal {
  const abandoned = new AbortController();
  response.once(
    "close",
    () => response.writableEnded || abandoned.abort(new Error("The client has left")),
  );
  return abandoned.signal;
}

function outputsOf(
  model: ServedModel,
  { signature, wanted }: Inference,
  tensors: PoolTensor[],
): Output[] {
  const infos = runnerOf<EntryTensors>(model.tensors, signature).outputs;
  const metadata = metadataOf(infos);
  return wanted.map(({ position, isBinary }) => ({
    ...tensors[position],
    metadata: metadata[position],
    dtype: infos[position].dtype,
    isBinary,
  }));
}

export class InferenceService {
  readonly budgets: Budgets;
  readonly #models: readonly ServedModel[];
  readonly #options: InferenceOptions;
  // They are apart, or each slice of an answer would wait behind whole requests.
  readonly #decoders: CodecThreads;
  readonly #printers: CodecThreads;

  constructor(models: readonly ServedModel[], options: InferenceOptions) {
    this.#models = models;
    const { workers, maxPendingBytes: size, maxWaiting } = (this.#options = options);
    const bytes = { size, headroom: size / 8, maxWaiting };
    // One for every two workers. The first is the one that may overdraw any budget.
    const largeRuns = { size: Math.max(Math.floor(workers / 2) - 1, 0), headroom: 0, maxWaiting };
    this.budgets = {
      requests: new Budget({ ...bytes, what: "room for the request within --max-pending-bytes" }),
      answers: new Budget({ ...bytes, what: "room for the answer within --max-pending-bytes" }),
      largeRuns: new Budget({ ...largeRuns, what: "room for another large run" }),
    };
    this.#decoders = new CodecThreads(workers);
    this.#printers = new CodecThreads(workers);
  }

  async answer(
    name: string,
    model: ServedModel,
    request: Request,
    response: Response,
  ): Promise<void> {
    model.scheduler.assertRoom();
    const signal = abortedOnClose(response);
    const { requests, answers, largeRuns } = this.budgets;
    const claims = {
      requests: requests.claim(signal),
      answers: answers.claim(signal),
      largeRuns: largeRuns.claim(signal),
    };
    try {
      const inference = await this.#receive(model, request, claims.requests, signal);
      const { id } = inference;
      response.locals.id = id?.slice(0, LOGGED_ID_LENGTH);
      const outputs = await this.#run(model, inference, claims, signal).finally(() => {
        for (const { data } of inference.feeds.splice(0)) free(data);
      });
      claims.requests.tryResize(OVERHEAD_BYTES + 3 * (id?.length ?? 0));
      const head = { model_name: name, model_version: MODEL_VERSION, id };
      await sendAnswer(response, head, outputs, { threads: this.#printers, signal });
    } finally {
      for (const claim of Object.values(claims)) claim.release();
    }
  }

  async #receive(
    model: ServedModel,
    request: Request,
    claim: Claim,
    signal: AbortSignal,
  ): Promise<Inference> {
    const { tensors } = model;
    const header = request.get(HEADER_LENGTH);
    const mostJsonBytes = header && /^\d+$/.test(header) ? Number(header) : Infinity;
    const growth = bytesPerJsonByte(tensors) - 1;
    const admit = (bytes: number): Promise<void> =>
      claim.resize(OVERHEAD_BYTES + bytes + growth * Math.min(bytes, mostJsonBytes));
    const body = await readBody(request, { maxBytes: this.#options.maxBodyBytes, admit, signal });

    if (header !== undefined && mostJsonBytes > body.length) {
      throw invalidInput(`${HEADER_LENGTH} is ${quote(header)}; the body has ${body.length} bytes`);
    }
    const jsonBytes = Math.min(mostJsonBytes, body.length);
    const isSmall = (takesBinaryAsItIs(tensors) ? jsonBytes : body.length) <= SMALL_JSON_BYTES;
    const inference = await this.#decoders.perform("decodeRequest", [body, jsonBytes, tensors], {
      isSmall,
      signal,
    });
    // JSON is usually much longer than its tensors.
    if (jsonBytes === body.length) {
      claim.tryResize(OVERHEAD_BYTES + 3 * (inference.id?.length ?? 0) + bytesOf(inference.feeds));
    }
    return inference;
  }

  /** Resolves to outputs that are within a budget. */
  async #run(
    model: ServedModel,
    inference: Inference,
    claims: Claims,
    signal: AbortSignal,
  ): Promise<Output[]> {
    const { signature, feeds } = inference;
    const run = { signature, feeds, timeoutMs: this.#options.timeoutMs, isPaged: true };
    for (;;) {
      const tensors = await model.runInPool(run, signal);
      if (!tensors) break;
      const outputs = outputsOf(model, inference, tensors);
      const bytes = bytesToSend(outputs);
      if (claims.answers.tryResize(bytes)) return outputs;
      // An answer's size is known only after its run, and it must not be held while it waits for
      // room. Runs change nothing, so this one is repeated.
      for (const { data } of tensors.splice(0)) free(data);
      outputs.length = 0;
      claims.answers.release();
      await claims.answers.resize(bytes);
    }
    // It keeps its place until its answer is sent.
    await claims.largeRuns.resize(1);
    for (const { scheduler } of this.#models) scheduler.shrink();
    return outputsOf(model, inference, await model.runAlone(run, signal));
  }
}
