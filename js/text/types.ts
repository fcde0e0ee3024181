// The public types of flatrun/text. docs/language-models.md explains them.
import type { LoadOptions, MemoryUse, Model, Source } from "../types.js";

export interface LanguageModelOptions extends Omit<
  LoadOptions,
  "carry" | "entry" | "intermediates" | "resize"
> {
  /** A tokenizer.json or a SentencePiece model. A bare .tflite file needs one. */
  tokenizer?: Source;
  /** A chat template in Jinja, in place of the file's. */
  chatTemplate?: string;
  /** Lowers the file's: the most tokens of a prompt and its answer together. */
  contextLength?: number;
}

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

/**
 * Messages go through the chat template, ready for the model's turn. A string is continued as it
 * is. Ids are taken as they are.
 */
export type Prompt = readonly Message[] | string | Int32Array;

export interface GenerateOptions {
  maxTokens?: number;
  /** The answer ends before the first of these. */
  stop?: readonly string[];
  signal?: AbortSignal;
  /** This and the next three are the file's by default. A temperature of 0 is greedy. */
  temperature?: number;
  topK?: number;
  topP?: number;
  seed?: number;
}

export interface GeneratedToken {
  token: number;
  /** Empty while a character is incomplete. */
  text: string;
}

export interface LanguageModel extends Disposable {
  /**
   * The prompt is the whole talk so far; what it shares with the last one is not computed again.
   * Calls take turns, and leaving the loop ends one.
   */
  generate(prompt: Prompt, options?: GenerateOptions): AsyncIterable<GeneratedToken>;
  encode(prompt: Prompt): Int32Array;
  decode(tokens: ArrayLike<number>): string;
  /** The same weights, and a cache of its own. */
  fork(): Promise<LanguageModel>;
  /** Frees the memory at once. A forgotten model is freed after garbage collection. */
  dispose(): void;
  readonly contextLength: number;
  readonly backend: Model["backend"];
  readonly threads: number;
  /** Of all the bundle's graphs together. */
  readonly memory: MemoryUse;
}
