// Both kinds of tokenizer file, and the text of tokens that come one by one.
import { readFileSync } from "node:fs";
import { expectError } from "../js/support/expectations.mjs";
import { bundle, KIND, graphSection, litertlm } from "./support/bundles.mjs";
import { decoder, reciting } from "./support/graphs.mjs";
import { open, textsOf, user } from "./support/talking.mjs";
import { BYTE_SPELLINGS, bytesOf, END, START, tokenizerJson } from "./support/tokenizer.mjs";

const graph = decoder();
const fixture = (name) => readFileSync(new URL(`sentencepiece/${name}`, import.meta.url));
const EXPECTED = JSON.parse(fixture("expected.json"));

describe.each(Object.entries(EXPECTED))("the SentencePiece model %s", (name, cases) => {
  const tokenizer = fixture(`${name}.model`);
  const [UNKNOWN, BEGIN, FINISH] = [0, 1, 2];

  test("splits and joins texts as sentencepiece does", async () => {
    const sections = [
      { kind: KIND.sentencePiece, content: tokenizer },
      graphSection("prefill_decode", graph),
    ];
    const model = await open(litertlm(sections));
    for (const [text, ids, decoded] of cases) {
      expect([text, ...model.encode(text)]).toEqual([text, ...ids]);
      if (!ids.includes(UNKNOWN)) expect(model.decode(ids)).toBe(decoded);
    }
  });

  test("has control tokens only where the template puts them", async () => {
    const chatTemplate = "{{ bos_token }}{{ messages[0].content }}{{ eos_token }}";
    const ids = [...(await open(graph, { tokenizer, chatTemplate })).encode([user("</s><s>")])];
    expect(ids.filter((id) => id === BEGIN || id === FINISH)).toEqual([ids[0], ids.at(-1)]);
    expect([ids[0], ids.at(-1)]).toEqual([BEGIN, FINISH]);
  });

  test("streams whole characters and every space, also where it continues a text", async () => {
    const whole = cases.filter(([, ids]) => ids.length > 4 && !ids.includes(UNKNOWN));
    expect(whole.length).toBeGreaterThan(1);
    for (const [, ids, decoded] of whole) {
      const model = await open(reciting([...ids.slice(3), FINISH], 3, { vocabulary: 480 }), {
        tokenizer,
      });
      const texts = await textsOf(model.generate(Int32Array.from(ids.slice(0, 3))));
      expect(texts).toHaveLength(ids.length - 3);
      expect(model.decode(ids.slice(0, 3)).replace(/\ufffd$/, "") + texts.join("")).toBe(decoded);
    }
  });
});

test("a character of several tokens comes whole, with its last", async () => {
  const answer = [...bytesOf(" é😀"), 259, ...bytesOf("東 "), END];
  const model = await open(bundle({ graph: reciting(answer) }));
  expect(await textsOf(model.generate("?"))).toEqual([
    " ",
    "",
    "é",
    "",
    "",
    "",
    "😀",
    "",
    "",
    "",
    "東",
    " ",
  ]);
});

test("added tokens are decoded as they are written", async () => {
  const added_tokens = [
    { id: START, content: "<｜é｜>", special: true },
    { id: END, content: "\t\t" },
  ];
  const model = await open(graph, { tokenizer: tokenizerJson({ added_tokens }) });
  expect(model.decode([97, START, END, 98])).toBe("a<｜é｜>\t\tb");
  await expectError(() => model.decode([-1]), "invalid_input", /"-1" is no token/);
});

const splitAt = (Regex) => ({
  pre_tokenizer: {
    type: "Sequence",
    pretokenizers: [
      { type: "Split", pattern: { Regex }, behavior: "Isolated" },
      { type: "ByteLevel", use_regex: false },
    ],
  },
});

test("the pattern of Llama 3 and Qwen splits words before they merge", async () => {
  const pattern = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
  const [whole, split] = [
    await open(graph, { tokenizer: tokenizerJson() }),
    await open(graph, { tokenizer: tokenizerJson(splitAt(pattern)) }),
  ];
  expect([...whole.encode("end.")]).toEqual([...bytesOf("en"), 256]);
  const text = "The end.  It's 1234\n\n".repeat(999);
  expect([...split.encode(text)]).toEqual(bytesOf(text));
});

const replacing = { type: "Replace", pattern: { String: "a" }, content: "aaaa" };

test.each([
  [
    "a pattern that backtracks without end",
    splitAt("(a+)+b"),
    "limit",
    /pattern .* takes too long/,
  ],
  ["a pattern of cubic time", splitAt("a*a*a*b"), "limit", /takes too long/],
  [
    "steps that multiply a text",
    { normalizer: { type: "Sequence", normalizers: Array(20).fill(replacing) } },
    "limit",
    /characters for each one/,
  ],
  ["a huge id", { added_tokens: [{ id: 2 ** 31, content: "a" }] }, "limit", /over 1048576 tokens/],
  [
    "an empty added token",
    { added_tokens: [{ id: 1, content: "" }] },
    "invalid_model",
    /added token is empty/,
  ],
  ["an unknown step", { decoder: { type: "Magic" } }, "invalid_model", /Magic/],
  ["no vocabulary", { model: {} }, "invalid_model", /no model\.vocab/],
  ["WordPiece", { model: { type: "WordPiece", vocab: {} } }, "unsupported", /not BPE or Unigram/],
])("a tokenizer with %s is refused", (_, changes, code, message) =>
  expectError(open(graph, { tokenizer: tokenizerJson(changes) }), code, message),
);

test("a pattern of quadratic time is stopped", async () => {
  const model = await open(graph, { tokenizer: tokenizerJson(splitAt("a*b")) });
  await expectError(() => model.encode("a".repeat(150_000)), "limit", /takes too long/);
  expect([...model.encode("ab")]).toEqual(bytesOf("ab"));
});

test("a tokenizer with more ids than the model fails only the prompts that have them", async () => {
  const vocab = Object.fromEntries(
    BYTE_SPELLINGS.map((text, id) => [text, text === "z" ? 300 : id]),
  );
  const model = await open(graph, {
    tokenizer: tokenizerJson({ model: { type: "BPE", vocab, merges: [] } }),
  });
  await expectError(textsOf(model.generate("z")), "invalid_model", /id 300, but the model has 260/);
  expect(await textsOf(model.generate("a", { maxTokens: 2 }))).toHaveLength(2);
});
