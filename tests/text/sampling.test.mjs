// Drawing tokens from logits that never change, against their probabilities.
import { expectError } from "../js/support/expectations.mjs";
import { bundle } from "./support/bundles.mjs";
import { decoder } from "./support/graphs.mjs";
import { open, tokensOf } from "./support/talking.mjs";

const DRAWS = 1000;
const WEIGHTS = { 10: 1, 20: 4, 30: 2, 40: 2, 250: 8 };
const logits = Object.fromEntries(Object.entries(WEIGHTS).map(([id, it]) => [id, Math.log(it)]));
const graph = decoder({ logits, cacheLength: DRAWS + 1, prefills: [] });

const [TOP_K, TOP_P, GREEDY] = [1, 2, 3];

test.each([
  ["by default", {}, {}, { 250: 1 }],
  ["at a temperature of 1", { temperature: 1 }, {}, WEIGHTS],
  ["at 0.5", { temperature: 0.5 }, {}, { 10: 1, 20: 16, 30: 4, 40: 4, 250: 64 }],
  ["with topK", { topK: 2 }, {}, { 20: 4, 250: 8 }],
  ["with a tie at topK", { topK: 3 }, {}, { 20: 4, 30: 2, 40: 2, 250: 8 }],
  ["with topP", { topP: 0.5 }, {}, { 20: 4, 250: 8 }],
  ["with topP after topK", { topK: 2, topP: 0.6 }, {}, { 250: 1 }],
  ["with the file's top-k", {}, { 4: { 1: TOP_K, 2: 2, 4: 0.5 } }, { 20: 16, 250: 64 }],
  ["with the file's top-p", {}, { 4: { 1: TOP_P, 3: 0.5 } }, { 20: 4, 250: 8 }],
  ["where the file is greedy", {}, { 4: { 1: GREEDY, 2: 40 } }, { 250: 1 }],
  ["at 0, whatever the file says", { temperature: 0 }, { 4: { 1: TOP_K, 2: 3 } }, { 250: 1 }],
  ["without the file's suppressed tokens", { topK: 1 }, { 9: { 1: [250, 999] } }, { 20: 1 }],
])("%s, tokens come as often as they should", async (_, options, metadata, weights) => {
  const model = await open(bundle({ graph, metadata }));
  const tokens = await tokensOf(model.generate("a", { seed: 1, ...options }));
  expect([...new Set(tokens)].sort((a, b) => a - b)).toEqual(Object.keys(weights).map(Number));
  const total = Object.values(weights).reduce((a, b) => a + b);
  for (const [id, weight] of Object.entries(weights)) {
    const [count, chance] = [tokens.filter((it) => it === Number(id)).length, weight / total];
    const deviation = Math.sqrt(DRAWS * chance * (1 - chance));
    expect(Math.abs(count - DRAWS * chance)).toBeLessThanOrEqual(4 * deviation);
  }
});

test("a seed gives the same answer again, in a worker too, and no seed gives a new one", async () => {
  const file = bundle({ graph });
  const [model, inWorker] = [await open(file), await open(file, { worker: true })];
  const drawn = (model, seed) =>
    tokensOf(model.generate("a", { temperature: 1, maxTokens: 50, seed }));
  const first = await drawn(model, 7);
  expect(await drawn(model, 8)).not.toEqual(first);
  expect(await drawn(model, 7)).toEqual(first);
  expect(await drawn(inWorker, 7)).toEqual(first);
  expect(await drawn(model)).not.toEqual(await drawn(model));
});

test("logits that are not finite fail the run", async () => {
  const model = await open(bundle({ graph: decoder({ logits: { 5: Infinity } }) }));
  await expectError(tokensOf(model.generate("a")), "run_failed", /NaN or infinite/);
});
