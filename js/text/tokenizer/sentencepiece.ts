// Describes a SentencePiece model to the tokenizers library.
import { Proto } from "../files/protobuf.js";
import { unsupported } from "../errors.js";
import { readCharsmap } from "./charsmap.js";
import { anyOf, MARK, type Step, type TokenizerSpec } from "./spec.js";

// The fields of sentencepiece_model.proto.
const MODEL = { pieces: 1, trainer: 2, normalizer: 3 };
const PIECE = { text: 1, score: 2, type: 3 };
const TRAINER = { algorithm: 3, spaceIsSuffix: 24, byteFallback: 35, startPiece: 46, endPiece: 47 };
const NORMALIZER = { charsmap: 2, addsSpace: 3, collapsesSpaces: 4, escapesSpaces: 5 };

const TYPE = { normal: 1, unknown: 2, control: 3, userDefined: 4 };
const ALGORITHMS = [undefined, "Unigram", "BPE"] as const;
const SPACE = "▁";

interface Piece {
  id: number;
  text: string;
  score: number;
  type: number;
}

interface Spacing {
  /** Whether a space is added to a text, so that its first word is like the others. */
  adds: boolean;
  isSuffix: boolean;
  collapses: boolean;
  symbol: string;
}

function spacingOf(trainer: Proto | undefined, normalizer: Proto | undefined): Spacing {
  const isOn = (field: number): boolean => normalizer?.number(field) !== 0;
  return {
    adds: isOn(NORMALIZER.addsSpace),
    isSuffix: Boolean(trainer?.number(TRAINER.spaceIsSuffix)),
    collapses: isOn(NORMALIZER.collapsesSpaces),
    symbol: isOn(NORMALIZER.escapesSpaces) ? SPACE : " ",
  };
}

/** Changes the text between the matches of `kept`, which has one group. */
const mapBetween = (text: string, kept: RegExp, change: (part: string) => string): string =>
  text
    .split(kept)
    .map((part, index) => (index % 2 ? part : change(part)))
    .join("");

function normalizerOf(
  charsmap: Uint8Array | undefined,
  { adds, isSuffix, collapses, symbol }: Spacing,
  textsOf: (type: number) => string[],
): (text: string) => string {
  const replace = charsmap?.length ? readCharsmap(charsmap) : undefined;
  const controls = new RegExp(`(${MARK}(?:${anyOf(textsOf(TYPE.control))}))`, "u");
  const userDefined = new RegExp(`(${MARK}|${anyOf(textsOf(TYPE.userDefined))})`, "u");
  const normalize = (original: string): string => {
    let text = replace ? mapBetween(original, userDefined, replace) : original;
    if (collapses) text = text.replace(/ +/g, " ").replace(/^ |(?<![ ▁])[ ▁]+$/g, "");
    if (adds && text) text = isSuffix ? `${text} ` : ` ${text}`;
    return text.replaceAll(" ", symbol);
  };
  return (text) => mapBetween(text, controls, normalize);
}

/** The pair whose result has the highest score merges first, and of equals the leftmost. */
function ranksOf(pieces: readonly Piece[]): Map<string, number> {
  const scores = [...new Set(pieces.map(({ score }) => score))].sort((a, b) => b - a);
  const ranks = new Map(scores.map((score, rank) => [score, rank]));
  return new Map(pieces.map(({ text, score }) => [text, ranks.get(score)!]));
}

function stepsOf(spacing: Spacing, normal: readonly Piece[]): [before: Step[], after: Step[]] {
  // Where no piece spans two words, each word is split by itself, which is much quicker.
  const spansWords = normal.some(({ text }) => /[^▁]▁/u.test(text));
  const words = { type: "Split", pattern: { Regex: "▁+[^▁]*" }, behavior: "Isolated" };
  const strip = { type: "Strip", content: " ", start: 1 };
  return [
    spansWords ? [] : [words],
    [
      { type: "Replace", pattern: { String: SPACE }, content: " " },
      { type: "ByteFallback" },
      { type: "Fuse" },
      ...(spacing.adds && !spacing.isSuffix ? [strip] : []),
    ],
  ];
}

/** `isByteLevel`: its pieces spell each byte as a character, as GPT-2's do. */
export function readSentencePiece(bytes: Uint8Array, isByteLevel: boolean): TokenizerSpec {
  const file = new Proto(bytes);
  const [trainer, normalizer] = [file.message(MODEL.trainer), file.message(MODEL.normalizer)];
  const pieces = file.blobs(MODEL.pieces).map((blob, id): Piece => {
    const piece = new Proto(blob);
    const [score = 0, type = TYPE.normal] = [piece.number(PIECE.score), piece.number(PIECE.type)];
    return { id, text: piece.text(PIECE.text) ?? "", score, type };
  });
  const ofType = (...types: number[]): Piece[] => pieces.filter(({ type }) => types.includes(type));
  const [normal, [unknown]] = [ofType(TYPE.normal), ofType(TYPE.unknown)];
  if (!unknown) throw new Error("it is neither a tokenizer.json nor a SentencePiece model");
  const type = ALGORITHMS[trainer?.number(TRAINER.algorithm) ?? 1];
  if (!type) throw unsupported("its SentencePiece model is neither unigram nor BPE");

  const spacing = spacingOf(trainer, normalizer);
  const byteLevel = [{ type: "ByteLevel", use_regex: false }];
  const [pre_tokenizer, decoder] = isByteLevel ? [byteLevel, byteLevel] : stepsOf(spacing, normal);
  const textsOf = (type: number): string[] => ofType(type).map(({ text }) => text);
  const ranks = type === "BPE" ? ranksOf(normal) : undefined;
  const pieceNamed = (field: number, usual: string): Piece | undefined => {
    const wanted = trainer?.text(field) ?? usual;
    return pieces.find(({ text }) => text === wanted);
  };
  return {
    model: {
      type,
      byte_fallback: Boolean(trainer?.number(TRAINER.byteFallback)),
      fuse_unk: true,
      unk_id: unknown.id,
      unk_token: unknown.text,
      merges: [],
      vocab: ranks
        ? Object.fromEntries(pieces.map(({ id, text }) => [text, id]))
        : pieces.map(({ text, score }) => [text, score]),
    },
    addedTokens: ofType(TYPE.control, TYPE.userDefined).map(({ id, text, type }) => {
      return { id, content: text, special: type === TYPE.control, normalized: false };
    }),
    normalizer: [],
    pre_tokenizer,
    decoder,
    start: pieceNamed(TRAINER.startPiece, "<s>")?.text,
    end: pieceNamed(TRAINER.endPiece, "</s>")?.id,
    normalize: isByteLevel
      ? undefined
      : normalizerOf(normalizer?.blobs(NORMALIZER.charsmap).at(-1), spacing, textsOf),
    rankOf: ranks && ((piece) => ranks.get(piece)),
    unused: pieces.filter(({ type }) => type !== TYPE.normal).map(({ id }) => id),
  };
}
