// How a model's prompts are written and its answers end: its tokenizer, template and stop tokens.
import { invalidInput, overLimit } from "../../errors.js";
import type { Affixes, Settings, Tokens } from "../files/settings.js";
import { readTokenizer } from "../tokenizer/read.js";
import type { AddedToken, TokenizerSpec } from "../tokenizer/spec.js";
import { MAX_TEXT_LENGTH, Tokenizer } from "../tokenizer/tokenizer.js";
import type { Message } from "../types.js";
import { MAX_STOP_LENGTH, type Stops, stopsOf } from "./stops.js";
import { compileTemplate } from "./template.js";

type Render = (messages: readonly Message[]) => string;

const renderAffixes =
  (affixes: Affixes): Render =>
  (messages) => {
    const turns = messages.map(({ role, content }) => {
      const affix = affixes[role] ?? (role === "system" ? affixes.user : undefined);
      return affix ? affix[0] + content + affix[1] : content;
    });
    return turns.join("") + (affixes.assistant?.[0] ?? "");
  };

/** The text of tokens that were added to the vocabulary, as those that frame a talk are. */
function spell(tokens: Tokens | undefined, added: readonly AddedToken[]): string {
  if (typeof tokens !== "object") return tokens ?? "";
  return (tokens.length === 1 && added.find(({ id }) => id === tokens[0])?.content) || "";
}

function rendererOf({ template, affixes, start, stops }: Settings, spec: TokenizerSpec) {
  if (template === undefined) return affixes && renderAffixes(affixes);
  // A bundle does not name the end token. It is a stop token, and as a rule part of a stop string.
  const texts = stops.filter((stop) => typeof stop === "string");
  const ends = [...stops.filter((stop) => typeof stop !== "string"), [spec.end ?? -1]]
    .map((stop) => spell(stop, spec.addedTokens))
    .filter(Boolean);
  const end = ends.find((token) => texts.some((text) => text.includes(token))) ?? ends[0];
  const eos_token = end ?? texts.sort((a, b) => a.length - b.length)[0] ?? "";
  const bos_token = spell(start ?? spec.start, spec.addedTokens);
  return compileTemplate(template, { bos_token, eos_token });
}

/** What a template writes around the messages of a short talk. */
function frameOf(render: Render | undefined): string {
  const talks = [
    ["system", "user"],
    ["user", "assistant", "user"],
  ] as const;
  const frames = talks.map((roles) => {
    try {
      return render?.(roles.map((role) => ({ role, content: "." })));
    } catch {
      // A template may refuse a role. Any other fault shows when it is used.
      return "";
    }
  });
  return frames.join("");
}

/** Some tokenizers, such as Gemma's, do not flag the tokens that start and end a turn as special. */
function flagTurnTokens({ addedTokens }: TokenizerSpec, frame: string): void {
  for (const token of addedTokens) {
    token.special ||= /^\S{3,}$/.test(token.content) && frame.includes(token.content);
  }
}

export class ChatFormat {
  readonly tokenizer: Tokenizer;
  readonly stops: Stops;
  readonly pad: number | undefined;
  readonly #start: number[];
  readonly #render: Render | undefined;

  constructor(tokenizerFile: Uint8Array, settings: Settings) {
    const { start, stops, pad } = settings;
    if ([start, pad, ...stops].some((tokens) => tokens && tokens.length > MAX_STOP_LENGTH)) {
      throw overLimit(`a start, stop or pad token has over ${MAX_STOP_LENGTH} parts`);
    }
    const spec = readTokenizer(tokenizerFile, settings.isByteLevel);
    const added = spec.addedTokens;
    this.#render = rendererOf(settings, spec);
    const named = [start, ...stops].map((tokens) => spell(tokens, added));
    flagTurnTokens(spec, frameOf(this.#render) + named.join(" "));
    this.tokenizer = new Tokenizer(spec);

    const idsOf = (tokens: Tokens = []): number[] => {
      if (typeof tokens !== "string") return tokens;
      const token = added.find(({ content }) => content === tokens);
      return token ? [token.id] : this.tokenizer.encode(tokens);
    };
    this.#start = idsOf(start);
    this.pad = idsOf(pad)[0];
    this.stops = stopsOf(stops, spec, this.tokenizer);
  }

  /** Adds the start token, unless the text or the template has it. */
  encode(prompt: string | readonly Message[]): number[] {
    const ids =
      typeof prompt === "string" ? this.tokenizer.encode(prompt) : this.#encodeMessages(prompt);
    return this.#start.every((id, index) => id === ids[index]) ? ids : [...this.#start, ...ids];
  }

  #encodeMessages(messages: readonly Message[]): number[] {
    if (!this.#render) {
      throw invalidInput("The model has no chat template: give `chatTemplate`, or a string prompt");
    }
    if (messages.reduce((sum, { content }) => sum + content.length, 0) > MAX_TEXT_LENGTH) {
      throw overLimit(`The messages have over ${MAX_TEXT_LENGTH} characters`);
    }
    const { tokenizer } = this;
    const quoted = messages.map(({ role, content }) => ({
      role,
      content: tokenizer.quote(content),
    }));
    return tokenizer.encodeQuoted(this.#render(quoted));
  }
}
