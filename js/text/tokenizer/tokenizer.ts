// Text into ids and back, by Hugging Face's library. Special tokens come only from trusted text.
import { BPE, Tokenizer as Library, Unigram } from "@huggingface/tokenizers";
import { overLimit } from "../../errors.js";
import { damagedTokenizer, SEQUENCES } from "./read.js";
import { type Allowance, bounded } from "./regex-cost.js";
import { anyOf, MARK, type Stage, type Step, type TokenizerSpec } from "./spec.js";

export const MAX_TEXT_LENGTH = 1 << 20;

/** The time for a tokenizer's own patterns. Published ones take under a fiftieth of it. */
const allowanceMs = (length: number): number => 1000 + length / 100;

const byteToken = (byte: number): string =>
  `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;

/** Half a surrogate pair is U+FFFD, as in UTF-8. */
const wellFormed = (text: string): string => text.replace(/\p{Cs}/gu, "\ufffd");

const hasRegex = (step: Step | undefined): boolean => "Regex" in Object(step?.pattern);

function startLibrary(spec: TokenizerSpec): Library {
  const sequence = (stage: Stage): Step => ({
    type: "Sequence",
    // The library gives `content` to String.replaceAll, to which "$" means more.
    [SEQUENCES[stage]]: spec[stage].map((step) =>
      step.type === "Replace"
        ? { ...step, content: `${(step.content as string) ?? ""}`.replaceAll("$", "$$$$") }
        : step,
    ),
  });
  // The library normalises added tokens as it starts, before its patterns can be bounded.
  const mayNormalize = !spec.normalizer.some(hasRegex);
  const added_tokens = spec.addedTokens.map((token) => ({
    ...token,
    content: token.special ? MARK + token.content : token.content,
    normalized: mayNormalize && token.normalized,
  }));
  const file = {
    model: spec.model,
    added_tokens,
    normalizer: sequence("normalizer"),
    pre_tokenizer: sequence("pre_tokenizer"),
    decoder: spec.decoder.length > 0 ? sequence("decoder") : null,
    post_processor: null,
  };
  return new Library(file, { clean_up_tokenization_spaces: false });
}

interface LibraryStep {
  config?: Step;
  pattern?: RegExp;
  added_tokens?: unknown;
  text_decoder?: TextDecoder;
}

function adjustSteps(library: Library, allowance: Allowance): void {
  const lists = [
    [library.normalizer, "normalizers"],
    [library.pre_tokenizer, "tokenizers"],
    [library.decoder, "decoders"],
  ] as [Record<string, LibraryStep[]> | null, string][];
  for (const step of lists.flatMap(([sequence, key]) => sequence?.[key] ?? [])) {
    if (step.pattern && hasRegex(step.config)) step.pattern = bounded(step.pattern, allowance);
    // An added token is not spelled in bytes, but the library tells only the outermost decoder of them.
    step.added_tokens &&= library.decoder!.added_tokens;
    // Its decoder of byte tokens would drop a U+FEFF.
    step.text_decoder &&= new TextDecoder("utf-8", { ignoreBOM: true });
  }
}

/** Keeps the library from building a special token, or one that stands for a byte, out of text. */
function hideFromText(
  { model }: Library,
  { addedTokens, unused = [], rankOf }: TokenizerSpec,
): void {
  const specials = addedTokens.filter(({ special }) => special);
  if (model instanceof Unigram) {
    const bytes = Array.from({ length: 256 }, (_, it) => model.tokens_to_ids.get(byteToken(it)));
    const ids = [...specials.map(({ id }) => id), ...unused, ...bytes];
    for (const id of ids) if (id !== undefined) model.scores[id] = -Infinity;
  } else if (model instanceof BPE) {
    const texts = new Set(specials.map(({ content }) => content));
    const ranks = model.bpe_ranks;
    // The library asks for the rank of a pair by its JSON.
    const get = (pair: string): number | undefined => {
      const piece = (JSON.parse(pair) as string[]).join("");
      return texts.has(piece) ? undefined : rankOf ? rankOf(piece) : ranks.get(pair);
    };
    model.bpe_ranks = { get } as typeof ranks;
    for (const text of texts) if (text !== model.unk_token) model.tokens_to_ids.delete(text);
  }
}

export class Tokenizer {
  readonly #spec: TokenizerSpec;
  readonly #library: Library;
  readonly #allowance: Allowance = { ms: 0 };
  readonly #beforeSpecial: RegExp;
  readonly #quotedOrSpecial: RegExp;

  constructor(spec: TokenizerSpec) {
    this.#spec = spec;
    try {
      this.#library = startLibrary(spec);
      adjustSteps(this.#library, this.#allowance);
      hideFromText(this.#library, spec);
      const specials = anyOf(spec.addedTokens.flatMap((it) => (it.special ? it.content : [])));
      this.#beforeSpecial = new RegExp(`(?=${specials})`, "gu");
      this.#quotedOrSpecial = new RegExp(`${MARK}+([^]?)|${specials}`, "gu");
    } catch (error) {
      throw damagedTokenizer(error);
    }
  }

  /** Marks the special tokens in untrusted text, so that `encodeQuoted` reads them as text. */
  quote(text: string): string {
    return wellFormed(text).replace(this.#beforeSpecial, MARK);
  }

  /** Reads special tokens as such. */
  encode(text: string): number[] {
    return this.encodeQuoted(wellFormed(text));
  }

  encodeQuoted(text: string): number[] {
    return this.#guard(text.length, () => {
      // Quoted special tokens lose their marks, and the others gain one.
      const marked = text.replace(
        this.#quotedOrSpecial,
        (special, quoted?: string) => quoted ?? MARK + special,
      );
      const { ids, tokens } = this.#library.encode(this.#spec.normalize?.(marked) ?? marked);
      // The library's unigram model does not fall back to bytes by itself.
      const spell = (token: string, index: number): number | number[] =>
        this.#library.token_to_id(token) === undefined ? this.#bytesOf(token) : ids[index];
      const known = this.#spec.model.byte_fallback ? tokens.flatMap(spell) : ids;
      if (!known.every(Number.isInteger)) throw new Error("it has no token for a part of the text");
      return known;
    });
  }

  /** A model may have more ids than its tokenizer. Those have no text. */
  has(id: number): boolean {
    return this.#library.id_to_token(id) !== undefined;
  }

  decode(ids: readonly number[]): string {
    const known = ids.filter((id) => this.has(id));
    if (known.length === 0) return "";
    return this.#guard(known.length, () => this.#library.decode(known).replace(/\p{Cs}/gu, ""));
  }

  #bytesOf(text: string): number[] {
    const bytes = new TextEncoder().encode(text);
    return Array.from(bytes, (byte) => this.#library.token_to_id(byteToken(byte))!);
  }

  #guard<T>(length: number, work: () => T): T {
    if (length > MAX_TEXT_LENGTH) throw overLimit(`A text has over ${MAX_TEXT_LENGTH} characters`);
    this.#allowance.ms = allowanceMs(length);
    try {
      return work();
    } catch (error) {
      // The library passes all pieces of a word as arguments, and the stack has room for so many.
      if (error instanceof RangeError) throw overLimit("A word is too long for the tokenizer");
      throw damagedTokenizer(error);
    }
  }
}
