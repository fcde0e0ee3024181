import type { Tokenizer } from "../tokenizer/tokenizer.js";

/** A character has at most four bytes, and so spans at most four tokens. */
const CONTEXT_TOKENS = 4;

/**
 * Gives each token's text. A token is decoded after those before it, since alone it could lose its
 * space, or be half a character.
 */
export class TextStream {
  readonly #tokenizer: Tokenizer;
  #context: number[] = [];
  /** How much of the context's text was given already. */
  #given = 0;

  /** `before`: the tokens that the text continues. */
  constructor(tokenizer: Tokenizer, before: readonly number[]) {
    this.#tokenizer = tokenizer;
    this.#keep(before);
  }

  next(token: number): string {
    const tokens = [...this.#context, token];
    const text = this.#complete(tokens).slice(this.#given);
    // A token with no text would only push the context out.
    if (this.#tokenizer.has(token)) this.#keep(tokens);
    return text;
  }

  #keep(tokens: readonly number[]): void {
    this.#context = tokens.slice(-CONTEXT_TOKENS);
    this.#given = this.#complete(this.#context).length;
  }

  /** A character that lacks its last bytes decodes as U+FFFD. */
  #complete(tokens: readonly number[]): string {
    return this.#tokenizer.decode(tokens).replace(/\ufffd$/, "");
  }
}
