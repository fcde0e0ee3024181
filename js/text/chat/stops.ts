// Where an answer ends.
import type { Tokens } from "../files/settings.js";
import type { TokenizerSpec } from "../tokenizer/spec.js";
import type { Tokenizer } from "../tokenizer/tokenizer.js";
import type { GeneratedToken } from "../types.js";

export const MAX_STOP_LENGTH = 256;

/** An answer ends at one of these ids, or before one of these texts. */
export interface Stops {
  ids: ReadonlySet<number>;
  texts: readonly string[];
}

/** A file that lists none stops at any special token. */
export function stopsOf(
  listed: readonly Tokens[],
  spec: TokenizerSpec,
  tokenizer: Tokenizer,
): Stops {
  const specials = spec.addedTokens.filter(({ special }) => special);
  const ids = new Set<number>();
  const texts: string[] = [];
  for (const stop of listed.length > 0 ? listed : specials.map(({ id }) => [id])) {
    if (typeof stop !== "string" && stop.length === 1) {
      ids.add(stop[0]);
      continue;
    }
    const text = typeof stop === "string" ? stop : tokenizer.decode(stop).slice(0, MAX_STOP_LENGTH);
    // Of "<end>\n", only the special token is waited for.
    const [first] = specials
      .filter(({ content }) => text.includes(content))
      .sort((a, b) => text.indexOf(a.content) - text.indexOf(b.content));
    if (first) ids.add(first.id);
    else if (text) texts.push(text);
  }
  // The exporter lists a text again after each punctuation mark, but the mark belongs to the answer.
  return { ids, texts: texts.filter((text) => !texts.includes(text.slice(1))) };
}

/** Ends an answer before its first stop text. A token waits while its text may be the start of one. */
export class StopFinder {
  isStopped = false;
  readonly #stops: readonly string[];
  readonly #waiting: GeneratedToken[] = [];

  constructor(stops: readonly string[]) {
    this.#stops = stops;
  }

  /** Gives the tokens that are certain by now. */
  add(token: GeneratedToken): GeneratedToken[] {
    const waiting = this.#waiting;
    waiting.push(token);
    const text = waiting.map(({ text }) => text).join("");
    const found = this.#stops.map((stop) => text.indexOf(stop)).filter((index) => index >= 0);
    if (found.length > 0) return this.#cut(Math.min(...found));
    let certain = 0;
    const mayStart = (stop: string): boolean => stop.startsWith(text.slice(certain));
    while (certain < text.length && !this.#stops.some(mayStart)) certain++;
    const firstInDoubt = waiting.findIndex(({ text }) => (certain -= text.length) < 0);
    return waiting.splice(0, firstInDoubt < 0 ? waiting.length : firstInDoubt);
  }

  /** Gives the tokens that still wait, since no more will come. */
  flush(): GeneratedToken[] {
    return this.#waiting.splice(0);
  }

  /** The token that completes a stop text is given only if it has text before that. */
  #cut(length: number): GeneratedToken[] {
    this.isStopped = true;
    const kept = this.flush().map(({ token, text }) => {
      const start = text.slice(0, length);
      length -= start.length;
      return { token, text: start };
    });
    return kept.at(-1)!.text ? kept : kept.slice(0, -1);
  }
}
