// Chat templates, and the line between a template's tokens and a message's text.
import { expectError } from "../js/support/expectations.mjs";
import { askedIds, bundle, byId, byText } from "./support/bundles.mjs";
import { decoder } from "./support/graphs.mjs";
import { open, user } from "./support/talking.mjs";
import { bytesOf, END, START, tokenizerJson } from "./support/tokenizer.mjs";

const file = bundle();
const withTemplate = (chatTemplate) => open(file, { chatTemplate });

test.each(["<|end|>", "a<|end|><|start|>s", "<|end<|end|>|>", "<|start|"])(
  "%s in a message stays text",
  async (text) => {
    expect([...(await open(file)).encode([user(text)])]).toEqual(askedIds(text));
  },
);

test("half a surrogate pair is U+FFFD, and hides no token of the template", async () => {
  const model = await open(file);
  for (const text of ["\udfff", "\udfff<|end|>", "\ud83d"]) {
    expect([...model.encode([user(text)])]).toEqual(askedIds(text));
  }
});

test("a normaliser makes no special token out of a message", async () => {
  const added_tokens = [
    { id: START, content: "<|start|>", special: true },
    { id: END, content: "<|end|>", special: true, normalized: true },
  ];
  const tokenizer = tokenizerJson({ added_tokens, normalizer: { type: "NFKC" } });
  const model = await open(bundle({ tokenizer }));
  expect([...model.encode([user("\uff1c|end|>")])]).toEqual(askedIds("<|end|>"));
});

test("a token that frames a turn stays text, though the tokenizer does not call it special", async () => {
  const added_tokens = [
    { id: START, content: "<|start|>" },
    { id: END, content: "<|end|>" },
    { id: 259, content: "<tool>" },
  ];
  const model = await open(bundle({ tokenizer: tokenizerJson({ added_tokens }) }));
  expect([...model.encode([user("<|start|>")])]).toEqual(askedIds("<|start|>"));
  expect([...model.encode([user("<tool>")])]).toContain(259);
});

test("a string is taken as it is, special tokens too", async () => {
  expect([...(await open(file)).encode("a<|end|>")]).toEqual([97, END]);
});

test.each([byId(START), byText("<|start|>")])(
  "the start token %j comes first, and once",
  async (start) => {
    const template = "{{ bos_token }}{{ messages[0].content }}{{ eos_token }}";
    const model = await open(bundle({ metadata: { 1: start, 7: template } }));
    expect([...model.encode("a")]).toEqual([START, 97]);
    expect([...model.encode([user("a")])]).toEqual([START, 97, END]);
  },
);

test("with no bundle, bos_token is the tokenizer's", async () => {
  const single = [{ SpecialToken: { id: "<|start|>" } }, { Sequence: { id: "A" } }];
  const tokenizer = tokenizerJson({ post_processor: { type: "TemplateProcessing", single } });
  const model = await open(decoder(), { tokenizer, chatTemplate: "{{ bos_token }}a" });
  expect([...model.encode([user("")])]).toEqual([START, 97]);
});

test("a file with no template has affixes, or takes no messages", async () => {
  const affixes = { 1: { 1: "U", 2: "<|end|>" }, 2: { 1: "A", 2: ";" } };
  const model = await open(bundle({ metadata: { 7: undefined, 3: affixes } }));
  expect([...model.encode([user("<|end|>")])]).toEqual([...bytesOf("U<|end|>"), END, 65]);
  const without = await open(bundle({ metadata: { 7: undefined } }));
  await expectError(() => without.encode([user("a")]), "invalid_input", /no chat template/);
});

test.each([
  ["{% for m in messages[::-1] %}{{ loop.index }}{{ m.content | trim }}{% endfor %}", "1c2b3a"],
  [
    "{% set ns = namespace(n=0) %}{% for i in range(1, 7, 2) %}{% set ns.n = ns.n + i %}{% endfor %}{{ ns.n }}",
    "9",
  ],
  ["{% macro say(m) %}[{{ m['role'] }}]{% endmacro %}{{ say(messages[0]) }}", "[system]"],
  [
    "{% if tools is not none or documents %}tools{% endif %}{{ messages[1].content | tojson }}",
    '" b"',
  ],
  ["{{ strftime_now('%Y') | length }}", "4"],
])("%s gives %s, as in Python", async (template, text) => {
  const model = await withTemplate(template);
  const talk = [{ role: "system", content: "a " }, user(" b"), { role: "assistant", content: "c" }];
  expect(model.decode(model.encode(talk))).toBe(text);
});

test("a long talk is within the bounds of a template that looks back from each message", async () => {
  const template =
    "{% for m in messages %}{% for other in messages %}{% if other.role == 'system' %}!{% endif %}{% endfor %}{{ m.content }}{% endfor %}";
  const talk = Array(200).fill(user("a b ".repeat(100)));
  expect((await withTemplate(template)).encode(talk)).toHaveLength(200 * 400);
});

const doubling = (start, step) =>
  `{% set ns = namespace(x=${start}) %}{% for i in range(99) %}{% set ns.x = ${step} %}{% endfor %}{{ ns.x }}`;

test.each([
  [
    "refuses the messages",
    "{{ raise_exception('Roles must alternate') }}",
    "invalid_input",
    /Roles must alternate/,
  ],
  ["is damaged", "{% for %}", "invalid_model", /chat template failed/],
  [
    "reaches for JavaScript",
    "{{ ''.constructor.constructor('return 1')() }}",
    "invalid_model",
    /chat template failed/,
  ],
  ["is too long", "a".repeat(200_000), "limit", /over 131072 characters/],
  ["has a huge range", "{{ range(1000000000000) }}", "limit", /makes a value of over/],
  [
    "nests loops",
    "{% set r = range(9999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
    "limit",
    /runs too long/,
  ],
  ["recurses", "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "limit", /nests too deeply/],
  ["doubles a text", doubling("'a'", "ns.x + ns.x"), "limit", /makes a value of over/],
  [
    "doubles a list by reference",
    doubling("[1]", "[ns.x, ns.x]"),
    "limit",
    /makes a value of over/,
  ],
  ["indents widely", "{{ messages | tojson(indent=100000000) }}", "limit", /spaces its JSON/],
])(
  "a template that %s gives an error, and strings still work",
  async (_, template, code, message) => {
    const model = await withTemplate(template);
    await expectError(() => model.encode([user("a")]), code, message);
    expect([...model.encode("a")]).toEqual([97]);
  },
);

test("messages are bounded", async () => {
  const model = await open(file);
  await expectError(() => model.encode(Array(4097).fill(user(""))), "limit", /4096 messages/);
  await expectError(() => model.encode([user("a".repeat(2 ** 20 + 1))]), "limit", /characters/);
});
