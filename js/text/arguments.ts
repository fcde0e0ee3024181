// Checks what a caller gives, and copies it, so that a later change to it has no effect.
import { checkSignal } from "../abort.js";
import { invalidInput, kindOf, overLimit, quote, readArgument } from "../errors.js";
import { checkLoadOptions } from "../options.js";
import { MAX_STOP_LENGTH } from "./chat/stops.js";
import type { GenerateOptions, LanguageModelOptions, Message, Prompt } from "./types.js";

const MAX_STOPS = 256;
const MAX_MESSAGES = 4096;
const ROLES = ["system", "user", "assistant"];

function checkNumber(
  name: string,
  value: number | undefined,
  isValid: (value: number) => boolean,
  range: string,
): number | undefined {
  if (value === undefined || (typeof value === "number" && isValid(value))) return value;
  throw invalidInput(`${name} must be ${range}, not ${quote(String(value))}`);
}

function checkCount(name: string, value: number | undefined, least: number): number | undefined {
  const isValid = (count: number): boolean => Math.floor(count) === count && count >= least;
  return checkNumber(name, value, isValid, `a whole number from ${least}`);
}

export function checkModelOptions(given: LanguageModelOptions | undefined): LanguageModelOptions {
  return readArgument("the options", () => {
    const { tokenizer, chatTemplate, contextLength } = given ?? {};
    if (chatTemplate !== undefined && typeof chatTemplate !== "string") {
      throw invalidInput(`chatTemplate must be a string, not ${kindOf(chatTemplate)}`);
    }
    checkCount("contextLength", contextLength, 2);
    return { ...checkLoadOptions(given), tokenizer, chatTemplate, contextLength };
  });
}

function checkStops(stop: readonly string[] = []): string[] {
  const stops = Array.isArray(stop) ? [...(stop as string[])] : [""];
  if (!stops.every((text) => typeof text === "string" && text !== "")) {
    throw invalidInput("stop must be an Array of strings that are not empty");
  }
  if (stops.length > MAX_STOPS || stops.some(({ length }) => length > MAX_STOP_LENGTH)) {
    throw overLimit(`stop may have ${MAX_STOPS} strings of ${MAX_STOP_LENGTH} characters`);
  }
  return stops;
}

export function checkGenerateOptions(given: GenerateOptions | undefined): GenerateOptions {
  return readArgument("the options", () => {
    const { maxTokens, stop, signal, temperature, topK, topP, seed } = given ?? {};
    const isTemperature = (it: number): boolean => it >= 0 && it < Infinity;
    return {
      maxTokens: checkCount("maxTokens", maxTokens, 0),
      stop: checkStops(stop),
      signal: checkSignal(signal),
      temperature: checkNumber("temperature", temperature, isTemperature, "a number, 0 or more"),
      topK: checkCount("topK", topK, 1),
      topP: checkNumber("topP", topP, (it) => it >= 0 && it <= 1, "a number from 0 to 1"),
      seed: checkNumber("seed", seed, Number.isInteger, "a whole number"),
    };
  });
}

export function checkIds(given: ArrayLike<number>, vocabulary: number): number[] {
  return readArgument("the tokens", () => {
    if (!Array.isArray(given) && !ArrayBuffer.isView(given)) {
      throw invalidInput(`Tokens are an array of ids, not ${kindOf(given)}`);
    }
    return Array.from(given as ArrayLike<number>, (id) => {
      if (Number.isInteger(id) && id >= 0 && id < vocabulary) return id;
      throw invalidInput(`${quote(String(id))} is no token: ids go from 0 to ${vocabulary - 1}`);
    });
  });
}

export function checkMessages(given: Prompt): Message[] {
  return readArgument("the prompt", () => {
    if (!Array.isArray(given)) {
      throw invalidInput(`A prompt is messages, a string or an Int32Array, not ${kindOf(given)}`);
    }
    if (given.length === 0) throw invalidInput("The prompt has no messages");
    if (given.length > MAX_MESSAGES)
      throw overLimit(`The prompt has over ${MAX_MESSAGES} messages`);
    return Array.from(given as (Message | undefined)[], (message, index) => {
      const { role, content } = message ?? {};
      if (role && ROLES.includes(role) && typeof content === "string") return { role, content };
      const wanted = `a role (${ROLES.join(", ")}) and a string as content`;
      throw invalidInput(`Message ${index} needs ${wanted}. Ids go in an Int32Array`);
    });
  });
}
