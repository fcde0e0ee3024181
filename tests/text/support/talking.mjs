import { loadLanguageModel } from "flatrun/text";
import { expectedAnswer } from "./graphs.mjs";

const loaded = [];
afterEach(() => loaded.splice(0).forEach((model) => model.dispose()));

/** Loads a language model for the length of one test. */
export async function open(source, options) {
  const model = await loadLanguageModel(source, { backend: "cpu", threads: 1, ...options });
  loaded.push(model);
  return model;
}

export async function itemsOf(answer) {
  const items = [];
  for await (const item of answer) items.push(item);
  return items;
}

export const tokensOf = async (answer) => (await itemsOf(answer)).map(({ token }) => token);
export const textsOf = async (answer) => (await itemsOf(answer)).map(({ text }) => text);

/** Of a `decoder` with these options. Resolves to the prompt and its answer. */
export async function expectAnswer(model, prompt, options, count = 6) {
  const answer = await tokensOf(model.generate(Int32Array.from(prompt), { maxTokens: count }));
  expect(answer).toEqual(expectedAnswer(prompt, count, options));
  return [...prompt, ...answer];
}

/** Ids of no pattern, and none of them special. */
export const promptOf = (length, seed = 1) =>
  Int32Array.from({ length }, (_, i) => 1 + ((seed * 37 + i * i * 11) % 250));

export const user = (content) => ({ role: "user", content });
