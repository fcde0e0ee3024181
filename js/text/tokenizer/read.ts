// Reads a tokenizer's file, and refuses one that could take time or memory out of proportion.
import { overLimit, quote, wrapError } from "../../errors.js";
import { PLACEHOLDERS, wrongKind } from "../../file-kind.js";
import { invalidModel, unsupported } from "../errors.js";
import { readSentencePiece } from "./sentencepiece.js";
import { type AddedToken, type Stage, type Step, STAGES, type TokenizerSpec } from "./spec.js";

const MAX = {
  tokens: 1 << 20,
  merges: 1 << 21,
  "added tokens": 1 << 14,
  "characters in a token": 1024,
  "characters in an added token": 256,
  "characters in a unigram piece": 64,
  "characters in all unigram pieces": 1 << 22,
  "characters in a pattern": 1 << 13,
  "steps in a stage": 32,
  "characters for each one of a text": 64,
};

/** The key under which a Sequence of each stage lists its steps. */
export const SEQUENCES = {
  normalizer: "normalizers",
  pre_tokenizer: "pretokenizers",
  decoder: "decoders",
};

/** The settings whose text a step may add for each character that it is given. */
const INSERTIONS = [
  "content",
  "prepend",
  "replacement",
  "str_rep",
  "end_of_word_suffix",
  "continuing_subword_suffix",
];
/** The steps that may spell a character as several. */
const EXPANDING = /^(ByteLevel|NFK?D|NFKC|Precompiled|BertNormalizer)$/;

function check(what: keyof typeof MAX, count: number): void {
  if (count > MAX[what]) throw overLimit(`its tokenizer has over ${MAX[what]} ${what}`);
}

function flatten(step: Step | null | undefined, key: string): Step[] {
  if (step?.type !== "Sequence") return step ? [step] : [];
  return (step[key] as Step[]).flatMap((inner) => flatten(inner, key));
}

/** The special token that a post-processor's template puts before a text. */
function startOf(processors: readonly Step[]): string | undefined {
  type Template = { SpecialToken?: { id?: unknown } }[] | undefined;
  const firsts = processors.map(({ single }) => (single as Template)?.[0]?.SpecialToken?.id);
  return firsts.find((text) => typeof text === "string");
}

function readJson(bytes: Uint8Array): TokenizerSpec {
  type File = Record<Stage | "model" | "post_processor", Step> & { added_tokens?: AddedToken[] };
  const file = JSON.parse(new TextDecoder().decode(bytes)) as File;
  const { model, added_tokens: addedTokens = [] } = file;
  if (!model?.vocab) throw new Error("it has no model.vocab, as a tokenizer.json has");
  // Older files do not name the type.
  const type = model.type ?? (model.merges ? "BPE" : "unk_id" in model ? "Unigram" : "WordPiece");
  if (type !== "BPE" && type !== "Unigram") {
    throw unsupported(`its tokenizer is ${quote(String(type))}, not BPE or Unigram`);
  }
  const [normalizer, pre_tokenizer, decoder] = STAGES.map((it) => flatten(file[it], SEQUENCES[it]));
  const start = startOf(flatten(file.post_processor, "processors"));
  return { model: { ...model, type }, addedTokens, normalizer, pre_tokenizer, decoder, start };
}

function growthOf(step: Step): number {
  const added = INSERTIONS.reduce((sum, key) => sum + `${(step[key] as string) ?? ""}`.length, 0);
  return (EXPANDING.test(step.type) ? 4 : 1) * (1 + added);
}

function checkSteps({ model, normalizer, pre_tokenizer, decoder }: TokenizerSpec): void {
  for (const steps of [[...normalizer, ...pre_tokenizer], decoder]) {
    check("steps in a stage", steps.length);
    const growth = [model, ...steps].reduce((product, step) => product * growthOf(step), 1);
    check("characters for each one of a text", growth);
    for (const step of steps) {
      if (typeof step.type !== "string") throw new Error("a step has no type");
      if (
        step.type === "FixedLength" &&
        !(Number.isInteger(step.length) && Number(step.length) > 0)
      ) {
        throw new Error("a FixedLength step has no length");
      }
      if (step.type !== "Split" && step.type !== "Replace") continue;
      const { Regex, String: text } = step.pattern as Record<string, unknown>;
      const pattern = Regex === undefined ? text : Regex;
      if (typeof pattern !== "string") throw new Error("a step has no pattern");
      check("characters in a pattern", pattern.length);
    }
  }
}

function checkTokens({ model, addedTokens }: TokenizerSpec): void {
  const isUnigram = model.type === "Unigram";
  const tokens = isUnigram
    ? (model.vocab as [string][]).map(([text], id) => [text, id] as const)
    : Object.entries(model.vocab as Record<string, number>);
  check("tokens", tokens.length);
  check("merges", (model.merges as unknown[] | undefined)?.length ?? 0);
  check("added tokens", addedTokens.length);
  const checkToken = (text: string, id: number, limit: keyof typeof MAX): void => {
    if (typeof text !== "string" || !Number.isInteger(id) || id < 0) {
      throw new Error("a token lacks its text or its id");
    }
    check("tokens", id);
    check(limit, text.length);
  };
  let characters = 0;
  for (const [text, id] of tokens) {
    checkToken(text, id, isUnigram ? "characters in a unigram piece" : "characters in a token");
    characters += text.length;
  }
  if (isUnigram) check("characters in all unigram pieces", characters);
  for (const { content, id } of addedTokens) {
    checkToken(content, id, "characters in an added token");
    if (!content) throw new Error("an added token is empty");
  }
}

export const damagedTokenizer = (cause: unknown): Error =>
  wrapError("invalid_model", "its tokenizer is damaged", cause);

export function readTokenizer(bytes: Uint8Array, isByteLevel = false): TokenizerSpec {
  const mistake = wrongKind(bytes, "a tokenizer", PLACEHOLDERS);
  if (mistake) throw invalidModel(`its tokenizer is ${mistake}`);
  try {
    const isJson = /^\s*\{\s*"/.test(new TextDecoder().decode(bytes.subarray(0, 512)));
    const spec = isJson ? readJson(bytes) : readSentencePiece(bytes, isByteLevel);
    checkSteps(spec);
    checkTokens(spec);
    return spec;
  } catch (error) {
    throw damagedTokenizer(error);
  }
}
