import { uniformFloat32 } from "pure-rand/distribution/uniformFloat32";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { DISPOSE } from "../dispose.js";
import { disposedError, type FlatrunError, invalidInput, kindOf, overLimit } from "../errors.js";
import { Queue } from "../queue.js";
import type { MemoryUse, Model } from "../types.js";
import { checkGenerateOptions, checkIds, checkMessages } from "./arguments.js";
import type { ChatFormat } from "./chat/format.js";
import { StopFinder } from "./chat/stops.js";
import { TextStream } from "./chat/text-stream.js";
import { invalidModel } from "./errors.js";
import type { Settings } from "./files/settings.js";
import type { Decoder, Graphs } from "./graphs/decoder.js";
import type { Sampling } from "./sample.js";
import { Turn } from "./turns.js";
import type { GeneratedToken, GenerateOptions, LanguageModel, Prompt } from "./types.js";

/** What a model shares with its forks. */
export interface Family {
  format: ChatFormat;
  settings: Settings;
  contextLength: number;
  /** Whether each graph has a heap of its own, in a worker or on the addon. */
  hasOwnHeaps: boolean;
}

export function disposeAll(graphs: Partial<Graphs>): void {
  for (const graph of Object.values(graphs)) graph.dispose();
}

function samplingOf(options: GenerateOptions, { sampler, suppressed = [] }: Settings): Sampling {
  const { temperature, topK, topP } = options;
  // Where the file is greedy, these two would have no effect without a temperature.
  const isNarrowed = topK !== undefined || topP !== undefined;
  return {
    temperature: temperature ?? sampler?.temperature ?? (isNarrowed ? 1 : 0),
    topK: topK ?? sampler?.topK ?? Infinity,
    topP: topP ?? sampler?.topP ?? 1,
    suppressed,
  };
}

function randomOf(seed: number | undefined): () => number {
  if (seed === undefined) return Math.random;
  const generator = xoroshiro128plus(seed | 0);
  // Its first numbers would be alike for seeds that are.
  generator.jump();
  return () => uniformFloat32(generator);
}

export class LoadedLanguageModel implements LanguageModel {
  readonly contextLength: number;
  readonly backend: Model["backend"];
  readonly threads: number;
  readonly #decoder: Decoder;
  readonly #family: Family;
  readonly #queue = new Queue();
  #isDisposed = false;

  /** Takes ownership of the decoder's graphs. */
  constructor(decoder: Decoder, family: Family) {
    this.#decoder = decoder;
    this.#family = family;
    this.contextLength = family.contextLength;
    ({ backend: this.backend, threads: this.threads } = decoder.graphs.prefill_decode);
  }

  get memory(): MemoryUse {
    const { prefill_decode, ...embedders } = this.#decoder.graphs;
    const total = prefill_decode.memory;
    for (const { memory } of Object.values(embedders)) {
      for (const key of ["file", "packed", "arena", "planned"] as const) total[key] += memory[key];
      total.heap = this.#family.hasOwnHeaps
        ? total.heap + memory.heap
        : Math.max(total.heap, memory.heap);
    }
    return total;
  }

  encode(prompt: Prompt): Int32Array {
    return Int32Array.from(this.#encode(prompt));
  }

  decode(tokens: ArrayLike<number>): string {
    return this.#family.format.tokenizer.decode(checkIds(tokens, Infinity));
  }

  generate(prompt: Prompt, options?: GenerateOptions): AsyncIterable<GeneratedToken> {
    // The arguments are read now, since the caller may change them. A fault shows in the loop.
    try {
      return this.#answer(
        this.#checkPrompt(prompt),
        !Array.isArray(prompt),
        checkGenerateOptions(options),
      );
    } catch (error) {
      return { [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(error as Error) }) };
    }
  }

  async fork(): Promise<LanguageModel> {
    const graphs: Partial<Graphs> = {};
    try {
      for (const [name, graph] of Object.entries(this.#decoder.graphs) as [keyof Graphs, Model][]) {
        graphs[name] = await graph.fork();
      }
      return new LoadedLanguageModel(this.#decoder.on(graphs as Graphs), this.#family);
    } catch (error) {
      disposeAll(graphs);
      throw error;
    }
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#queue.close(() => undefined);
    disposeAll(this.#decoder.graphs);
  }

  [DISPOSE](): void {
    this.dispose();
  }

  #encode(prompt: Prompt): number[] {
    const { format } = this.#family;
    if (typeof prompt === "string") return format.encode(prompt);
    if (kindOf(prompt) !== "Int32Array") return format.encode(checkMessages(prompt));
    return checkIds(prompt as Int32Array, this.#decoder.layout.vocabulary);
  }

  #checkPrompt(prompt: Prompt): number[] {
    const tokens = this.#encode(prompt);
    if (tokens.length === 0) throw invalidInput("The prompt is empty");
    if (tokens.length >= this.contextLength) {
      const room = `leaves no room for an answer in a context of ${this.contextLength}`;
      throw overLimit(`A prompt of ${tokens.length} tokens ${room}`);
    }
    const { vocabulary } = this.#decoder.layout;
    const stray = tokens.find((id) => !(id >= 0 && id < vocabulary));
    if (stray === undefined) return tokens;
    throw invalidModel(
      `The tokenizer gives the id ${stray}, but the model has ${vocabulary} tokens`,
    );
  }

  /** A cache is lost with its GPU. The decoder then reads the talk again, which `auto` does on the CPU. */
  #next(...step: Parameters<Decoder["next"]>): Promise<number> {
    return this.#decoder.next(...step).catch((error: FlatrunError) => {
      if (error.code !== "state_lost") throw error;
      return this.#decoder.next(...step);
    });
  }

  /** `isContinued`: the answer goes on with the prompt's text, and is no turn of its own. */
  async *#answer(
    tokens: number[],
    isContinued: boolean,
    options: GenerateOptions,
  ): AsyncGenerator<GeneratedToken> {
    const { format, settings } = this.#family;
    const { maxTokens = Infinity, stop = [], signal, seed = settings.sampler?.seed } = options;
    const [sampling, random] = [samplingOf(options, settings), randomOf(seed)];
    const end = Math.min(tokens.length + maxTokens, this.contextLength);
    const stream = new TextStream(format.tokenizer, isContinued ? tokens : []);
    const stopFinder = new StopFinder([...format.stops.texts, ...stop]);
    const turn = new Turn(this.#queue, signal);
    try {
      for (let isOver = tokens.length === end; !isOver;) {
        if (this.#isDisposed) throw disposedError();
        await turn.take();
        const token = await this.#next(tokens, sampling, random(), turn.beforeStep);
        const isStopToken = format.stops.ids.has(token);
        const certain = isStopToken ? [] : stopFinder.add({ token, text: stream.next(token) });
        isOver = isStopToken || stopFinder.isStopped || tokens.push(token) === end;
        if (isOver) turn.end();
        else turn.pause();
        for (const item of isOver ? [...certain, ...stopFinder.flush()] : certain) {
          turn.checkSignal();
          yield item;
        }
      }
    } finally {
      turn.end();
    }
  }
}
