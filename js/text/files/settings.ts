// What a bundle's metadata says of its prompts, its sampling and its attention.
import { overLimit, wrapError } from "../../errors.js";
import type { GenerateOptions, Message } from "../types.js";
import { Proto } from "./protobuf.js";

export const MAX_METADATA_MIB = 1;
const MAX_STOPS = 256;

// The fields of LiteRT-LM's LlmMetadata, and of the messages in it.
const METADATA = {
  start: 1,
  stops: 2,
  affixes: 3,
  sampler: 4,
  contextLength: 5,
  template: 7,
  suppressed: 9,
  pad: 13,
};
const TOKENS = { ids: 1, text: 2 };
const ROLES = { user: 1, assistant: 2, system: 3 };
const SAMPLER = { type: 1, topK: 2, topP: 3, temperature: 4, seed: 5 };
const SAMPLER_TYPE = { topK: 1, topP: 2 };

// The fields of MediaPipe's LlmParameters, which older .task bundles have instead.
const PARAMETERS = {
  startId: 4,
  stopTexts: 5,
  startText: 6,
  normalizations: 7,
  userAffixes: 8,
  affixes: 17,
  stopIds: 18,
};
const BYTES_TO_UNICODE = 1;

/** A file names tokens by their ids or by their text. */
export type Tokens = number[] | string;
/** What comes before and after a message, where there is no template. */
export type Affixes = Partial<Record<Message["role"], [prefix: string, suffix: string]>>;
export type SamplerSettings = Pick<GenerateOptions, "temperature" | "topK" | "topP" | "seed">;

export interface Settings {
  start?: Tokens;
  stops: Tokens[];
  pad?: Tokens;
  suppressed?: number[];
  template?: string;
  affixes?: Affixes;
  /** Undefined for a greedy one. */
  sampler?: SamplerSettings;
  contextLength?: number;
  /** Whether a SentencePiece model spells each byte as a character, as GPT-2 does. */
  isByteLevel?: boolean;
}

const idsOf = (list: Proto | undefined): number[] | undefined => list?.integers(1);
const tokensOf = (tokens: Proto | undefined): Tokens | undefined =>
  idsOf(tokens?.message(TOKENS.ids)) ?? tokens?.text(TOKENS.text);

/** The suffix's field follows the prefix's. */
const affixOf = (affix: Proto | undefined, prefix: number): Affixes["user"] =>
  affix && [affix.text(prefix) ?? "", affix.text(prefix + 1) ?? ""];

function affixesOf(roles: Proto | undefined, prefix: number): Affixes | undefined {
  const entries = Object.entries(ROLES).map(
    ([role, field]) => [role, affixOf(roles?.message(field), prefix)] as const,
  );
  return entries.some(([, affix]) => affix) ? Object.fromEntries(entries) : undefined;
}

function samplerOf(sampler: Proto | undefined): SamplerSettings | undefined {
  const type = sampler?.number(SAMPLER.type);
  if (!sampler || (type !== SAMPLER_TYPE.topK && type !== SAMPLER_TYPE.topP)) return undefined;
  // A field that is not set reads as 0.
  const positive = (field: number): number | undefined =>
    [sampler.number(field)].find((value) => value! > 0 && value! < Infinity);
  const topK = positive(SAMPLER.topK);
  return {
    temperature: positive(SAMPLER.temperature) ?? 1,
    topK: topK && Math.ceil(topK),
    topP: type === SAMPLER_TYPE.topP ? positive(SAMPLER.topP) : undefined,
    seed: sampler.number(SAMPLER.seed),
  };
}

function fromMetadata(metadata: Proto): Settings {
  const contextLength = metadata.number(METADATA.contextLength);
  return {
    start: tokensOf(metadata.message(METADATA.start)),
    stops: metadata.messages(METADATA.stops).map((stop) => tokensOf(stop) ?? ""),
    pad: tokensOf(metadata.message(METADATA.pad)),
    suppressed: idsOf(metadata.message(METADATA.suppressed)),
    template: metadata.text(METADATA.template) || undefined,
    affixes: affixesOf(metadata.message(METADATA.affixes), 1),
    sampler: samplerOf(metadata.message(METADATA.sampler)),
    contextLength: contextLength! >= 1 ? Math.floor(contextLength!) : undefined,
  };
}

function fromParameters(parameters: Proto): Settings {
  const startId = parameters.number(PARAMETERS.startId);
  const user = affixOf(parameters.message(PARAMETERS.userAffixes), 2);
  return {
    start: startId === undefined ? parameters.text(PARAMETERS.startText) : [startId],
    stops: [
      ...parameters.texts(PARAMETERS.stopTexts),
      ...parameters.integers(PARAMETERS.stopIds).map((id) => [id]),
    ],
    affixes: affixesOf(parameters.message(PARAMETERS.affixes), 2) ?? (user && { user }),
    isByteLevel: parameters.integers(PARAMETERS.normalizations).includes(BYTES_TO_UNICODE),
  };
}

function readProto<T>(bytes: Uint8Array, read: (message: Proto) => T): T {
  try {
    return read(new Proto(bytes));
  } catch (error) {
    throw wrapError("invalid_model", "its metadata is damaged", error);
  }
}

export function readSettings(bytes: Uint8Array): Settings {
  const settings = readProto(bytes, (message) => {
    // LlmMetadata has other types in the first two of these fields, and lacks the third.
    const isOld =
      message.number(PARAMETERS.startId) !== undefined ||
      message.blobs(PARAMETERS.stopTexts).length > 0 ||
      message.integers(PARAMETERS.stopIds).length > 0;
    return isOld ? fromParameters(message) : fromMetadata(message);
  });
  if (settings.stops.length > MAX_STOPS) throw overLimit(`it has over ${MAX_STOPS} stop tokens`);
  return settings;
}

/** From an ExecutorMetadata: its LLM part, then the settings of its masks, then the window. */
export function readSlidingWindow(bytes: Uint8Array): number | undefined {
  return readProto(bytes, (message) => message.message(1)?.message(3)?.number(3));
}
