// The form in which both kinds of tokenizer file reach the library.

/** Takes no part in merges or splits. A special one is never read from a message's text. */
export interface AddedToken {
  id: number;
  content: string;
  special?: boolean;
  normalized?: boolean;
}

/** A normaliser, a pre-tokenizer or a decoder, as tokenizer.json describes it. */
export interface Step {
  type: string;
  [setting: string]: unknown;
}

export const STAGES = ["normalizer", "pre_tokenizer", "decoder"] as const;
export type Stage = (typeof STAGES)[number];

export interface TokenizerSpec extends Record<Stage, Step[]> {
  /** As in tokenizer.json. */
  model: { type: "BPE" | "Unigram"; byte_fallback?: boolean; [setting: string]: unknown };
  addedTokens: AddedToken[];
  /** The text of the token that starts a text, if the file names one. */
  start?: string;
  /** Only SentencePiece has these. */
  end?: number;
  /** Normalises a whole text, between its control tokens. */
  normalize?: (text: string) => string;
  /** How early two pieces merge into this one. */
  rankOf?: (piece: string) => number | undefined;
  /** The ids of pieces that no text is split into. */
  unused?: number[];
}

/** Matches any of these texts, and the longest where several start at one place. */
export function anyOf(texts: readonly string[]): string {
  const escaped = [...texts]
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  return escaped.join("|") || "[]";
}

/**
 * The library knows each special token by its text after this mark. It is half of a surrogate pair,
 * which no well-formed text holds and no normaliser makes, so text alone cannot become one.
 */
export const MARK = "\udfff";
