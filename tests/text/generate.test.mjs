// Where an answer ends, and how talks share a model.
import { setTimeout as sleep } from "node:timers/promises";
import { expectError } from "../js/support/expectations.mjs";
import { bundle, byId, byText } from "./support/bundles.mjs";
import { decoder, expectedAnswer, reciting } from "./support/graphs.mjs";
import { expectAnswer, itemsOf, open, promptOf, textsOf, tokensOf } from "./support/talking.mjs";
import { bytesOf, D_DOT, END, START } from "./support/tokenizer.mjs";

const file = bundle();
const iterate = (answer) => answer[Symbol.asyncIterator]();

describe("an answer ends", () => {
  const graph = reciting([...bytesOf("ab a"), D_DOT, ...bytesOf("x"), START, ...bytesOf("y"), END]);
  const said = async (options, metadata) =>
    textsOf((await open(bundle({ graph, metadata }))).generate("?", options));
  const WHOLE = "a,b, ,a,d.,x,<|start|>,y";

  test.each([
    ["at the file's stop token, which is left out", {}, WHOLE],
    ["after maxTokens", { maxTokens: 3 }, "a,b, "],
    ["at once", { maxTokens: 0 }, ""],
    ["before a stop string that spans tokens", { stop: ["never", " ad"] }, "a,b,,"],
    ["inside a token", { stop: ["."] }, "a,b, ,a,d"],
    ["before the stop string that starts first", { stop: ["d", "ad."] }, "a,b, ,"],
    ["with all that only began a stop string", { stop: ["ab ax", "y!"] }, WHOLE],
    ["with what waited when maxTokens is reached", { stop: ["b ad"], maxTokens: 4 }, "a,b, ,a"],
  ])("%s", async (_, options, texts) => {
    expect(String(await said(options))).toBe(texts);
  });

  test.each([
    ["a text", [byText("x")], "ab ad."],
    ["several ids", [byId(...bytesOf("b "))], "a"],
    ["a special token among text", [byText(".<|start|>\n")], "ab ad.x"],
    ["a text that is listed again after a mark", [byText("x"), byText(".x")], "ab ad."],
    ["nothing, so that any special token does", [], "ab ad.x"],
  ])("where the file says %s", async (_, stops, text) => {
    expect((await said({}, { 2: stops })).join("")).toBe(text);
  });

  test.each([
    ["the cache", {}, {}, 64],
    ["the file's context", { 5: 20 }, {}, 20],
    ["contextLength", { 5: 20 }, { contextLength: 12 }, 12],
    ["the cache, though both name more", { 5: 99 }, { contextLength: 99 }, 64],
  ])("when it fills %s, and a longer prompt is refused", async (_, metadata, options, length) => {
    const model = await open(bundle({ metadata }), options);
    expect(model.contextLength).toBe(length);
    const message = new RegExp(`${length} tokens .* context of ${length}`);
    await expectError(itemsOf(model.generate(promptOf(length))), "limit", message);
    expect(await tokensOf(model.generate(promptOf(9)))).toEqual(
      expectedAnswer(promptOf(9), length - 9),
    );
  });
});

describe.each([false, true])("with worker: %s", (worker) => {
  test("two talks at once take turns, and each gets its own answer", async () => {
    const model = await open(file, { worker });
    const order = [];
    const talk = async (seed) => {
      const tokens = [];
      for await (const { token } of model.generate(promptOf(9, seed), { maxTokens: 3 })) {
        tokens.push(token);
        order.push(seed);
      }
      expect(tokens).toEqual(expectedAnswer(promptOf(9, seed), 3));
    };
    await Promise.all([talk(1), talk(2), talk(3)]);
    expect(order).toEqual([1, 1, 1, 2, 2, 2, 3, 3, 3]);
  });

  test("a talk that is left unread lets another go first, and then goes on", async () => {
    const model = await open(file, { worker });
    const tokens = [];
    for await (const { token } of model.generate(promptOf(9), { maxTokens: 3 })) {
      tokens.push(token);
      await expectAnswer(model, promptOf(12, 2));
    }
    expect(tokens).toEqual(expectedAnswer(promptOf(9), 3));
  });

  test("leaving the loop ends a talk, and the next may go on from it", async () => {
    const model = await open(file, { worker });
    const answer = iterate(model.generate(promptOf(9)));
    const { token } = (await answer.next()).value;
    await answer.return();
    expect(await answer.next()).toEqual({ done: true, value: undefined });
    await expectAnswer(model, [...promptOf(9), token, 5]);
  });

  test("an abort in mid-answer gives no more tokens, and the model still works", async () => {
    const model = await open(file, { worker });
    const stopping = new AbortController();
    const answer = iterate(model.generate(promptOf(9), { signal: stopping.signal }));
    await answer.next();
    stopping.abort("enough");
    expect((await expectError(answer.next(), "aborted", /enough/)).cause).toBe("enough");
    await expectAnswer(model, promptOf(12));
  });

  test("dispose ends the talk that has the model, and those that wait", async () => {
    const model = await open(file, { worker });
    const [first, second] = [1, 2].map(() => iterate(model.generate(promptOf(9))));
    await first.next();
    const waiting = expectError(second.next(), "disposed", /dispose/);
    model.dispose();
    await Promise.all([waiting, expectError(first.next(), "disposed", /dispose/)]);
    await expectError(model.fork(), "disposed", /dispose/);
  });

  test("a fork in mid-answer has a cache of its own", async () => {
    const model = await open(bundle({ graph: decoder({ cacheLength: 600 }) }), { worker });
    const answer = iterate(model.generate(promptOf(300)));
    const before = await answer.next();
    const fork = await model.fork();
    await expectAnswer(fork, promptOf(20, 2));
    const tokens = [before, await answer.next()].map(({ value }) => value.token);
    expect(tokens).toEqual(expectedAnswer(promptOf(300), 2));
    fork.dispose();
  });
});

test("a talk that is aborted while it waits never starts", async () => {
  const model = await open(file);
  const stopping = new AbortController();
  const first = expectAnswer(model, promptOf(9));
  const second = itemsOf(model.generate(promptOf(5), { signal: stopping.signal }));
  stopping.abort();
  await Promise.all([first, expectError(second, "aborted", /Aborted/)]);
});

test("a timer can abort a long prompt, though nothing else waits", async () => {
  const model = await open(bundle({ graph: decoder({ cacheLength: 20_000, prefills: [] }) }));
  const stopping = new AbortController();
  void sleep(1).then(() => stopping.abort());
  const answer = model.generate(promptOf(19_000), { signal: stopping.signal, maxTokens: 1 });
  await expectError(itemsOf(answer), "aborted", /Aborted/);
  await expectAnswer(model, promptOf(9));
});

test("the prompt is read when generate is called", async () => {
  const model = await open(file);
  const prompt = promptOf(9);
  const answer = model.generate(prompt, { maxTokens: 4 });
  prompt.fill(1);
  expect(await tokensOf(answer)).toEqual(expectedAnswer(promptOf(9), 4));
});

test.each([
  [[1, 2], {}, /Ids go in an Int32Array/],
  [[{ role: "tool", content: "" }], {}, /Message 0 needs a role/],
  [[], {}, /no messages/],
  ["", {}, /prompt is empty/],
  [null, {}, /not Null/],
  [Int32Array.of(260), {}, /"260" is no token: ids go from 0 to 259/],
  ["a", { maxTokens: 1.5 }, /maxTokens must be a whole number/],
  ["a", { temperature: NaN }, /temperature must be/],
  ["a", { topK: 0 }, /topK must be/],
  ["a", { topP: 2 }, /topP must be/],
  ["a", { stop: "x" }, /stop must be an Array/],
  ["a", { signal: {} }, /signal must be/],
])("generate(%j, %j) is refused in the loop", async (prompt, options, message) => {
  const answer = (await open(file)).generate(prompt, options);
  await expectError(itemsOf(answer), "invalid_input", message);
});
