import { createInterface } from "node:readline";
import { Command } from "commander";
import { FlatrunError } from "../../errors.js";
import type { GenerateOptions, LanguageModel, Message } from "../../text/types.js";
import { inTermsOfFlags } from "../advice.js";
import { fromFile } from "../files/disk.js";
import {
  amount,
  backendFlag,
  BACKENDS,
  type LoadFlags,
  threadsFlag,
  wholeNumber,
} from "../flags.js";
import { startWebGpu } from "../gpu.js";
import { note, printJson, printText, rounded, withProgress } from "../terminal.js";

const NEW_TALK = "/new";

interface Flags extends Omit<GenerateOptions, "signal">, LoadFlags {
  system?: string;
  tokenizer?: string;
  chatTemplate?: string;
  contextLength?: number;
}

interface Answer {
  text: string;
  tokens: number[];
  firstTokenMs?: number;
  /** After the first. */
  tokensPerSecond?: number;
}

async function openLanguageModel(path: string, flags: Flags): Promise<LanguageModel> {
  const { backend, threads, tokenizer, contextLength } = flags;
  if (backend === "webgpu") await startWebGpu();
  const chatTemplate =
    flags.chatTemplate &&
    (await fromFile(flags.chatTemplate, (file) => new TextDecoder().decode(file)));
  const { loadLanguageModel } = await import("../../text/index.js");
  const options = { backend, threads, tokenizer, chatTemplate, contextLength };
  return withProgress("Loading", (onProgress) =>
    loadLanguageModel(path, { ...options, onProgress }),
  );
}

/** Prints the answer as it comes. An abort ends it early. */
async function answer(
  model: LanguageModel,
  talk: readonly Message[],
  options: Flags & GenerateOptions,
): Promise<Answer> {
  const result: Answer = { text: "", tokens: [] };
  const start = performance.now();
  try {
    for await (const { token, text } of model.generate(talk, options)) {
      const ms = performance.now() - start;
      result.firstTokenMs ??= ms;
      const before = result.tokens.push(token) - 1;
      if (before > 0) result.tokensPerSecond = (1000 * before) / (ms - result.firstTokenMs);
      result.text += text;
      if (!options.json) printText(text);
    }
  } catch (error) {
    if (!options.signal?.aborted) throw error;
  }
  if (options.json) printJson(result);
  else printText("\n");
  if (model.encode(talk).length + result.tokens.length === model.contextLength) {
    note(`The answer ends here, because the context of ${model.contextLength} tokens is full`);
  }
  return result;
}

/** Answers each line of standard input. On a terminal Ctrl+C stops an answer, or else the chat. */
async function converse(model: LanguageModel, opening: Message[], flags: Flags): Promise<void> {
  const { stdin: input, stderr } = process;
  const isInteractive = input.isTTY;
  const lines = createInterface({ input, output: isInteractive ? stderr : undefined });
  let answering: AbortController | undefined;
  let isOpen = true;
  lines.on("close", () => (isOpen = false));
  lines.on("SIGINT", () => (answering ? answering.abort() : lines.close()));
  if (isInteractive) note(`Ctrl+C stops an answer, ${NEW_TALK} forgets the talk, and Ctrl+D ends`);

  let talk = opening;
  const reply = async (content: string): Promise<void> => {
    const asked: Message[] = [...talk, { role: "user", content }];
    const { signal } = (answering = new AbortController());
    try {
      const { text, tokensPerSecond } = await answer(model, asked, { ...flags, signal });
      talk = [...asked, { role: "assistant", content: text }];
      if (isInteractive && tokensPerSecond) note(`${rounded(tokensPerSecond, 3)} tokens a second`);
    } catch (error) {
      if (!isInteractive || !(error instanceof FlatrunError) || error.code !== "limit") throw error;
      note(`${inTermsOfFlags(error.message)}. Say less, or ${NEW_TALK}`);
    } finally {
      answering = undefined;
    }
  };
  try {
    lines.prompt();
    for await (const line of lines) {
      if (line.trim() === NEW_TALK) talk = opening;
      else if (line.trim()) await reply(line);
      if (isOpen) lines.prompt();
    }
  } finally {
    lines.close();
  }
}

async function chat(path: string, message: string | undefined, flags: Flags): Promise<void> {
  using model = await openLanguageModel(path, flags);
  const opening: Message[] = flags.system ? [{ role: "system", content: flags.system }] : [];
  if (message === undefined) await converse(model, opening, flags);
  else await answer(model, [...opening, { role: "user", content: message }], flags);
}

export const chatCommand = new Command("chat")
  .description("talk to a language model")
  .argument("<model>", "a .litertlm, .task or .tflite file, or its URL")
  .argument("[message]", "answer this and exit; without it, each line of input is a message")
  .option("--json", "print each answer as JSON, once it is complete")
  .addOption(backendFlag(BACKENDS))
  .addOption(threadsFlag())
  .option("--system <text>", "a system message")
  .option("--tokenizer <file>", "a tokenizer.json or a SentencePiece model, for a .tflite file")
  .option("--chat-template <file>", "a Jinja template, in place of the bundle's")
  .option("--context-length <n>", "lowers the most tokens of a talk", wholeNumber(2))
  .optionsGroup("Answer options (default: the bundle's):")
  .option("--max-tokens <n>", "the most tokens of an answer", wholeNumber(1))
  .option("--stop <text>", "ends an answer; may be repeated", (text, stops: string[] = []) => [
    ...stops,
    text,
  ])
  .option("--temperature <t>", "0 always takes the likeliest token", amount)
  .option("--top-k <n>", "draw from this many of the likeliest tokens", wholeNumber(1))
  .option("--top-p <p>", "draw from the likeliest that have this probability together", amount)
  .option("--seed <n>", "makes the draws repeatable", wholeNumber(0))
  .optionsGroup("Options:")
  .action(chat);
