// Each way in which an exported decoder takes its inputs and keeps its state.
import { expectError } from "../js/support/expectations.mjs";
import { bundle, byId, graphSection } from "./support/bundles.mjs";
import { decoder, embedder } from "./support/graphs.mjs";
import { expectAnswer, open, promptOf } from "./support/talking.mjs";

const PAD = 49;
const RING = { length: 8, window: 5 };
const embedders = [
  graphSection("embedder", embedder("embedder", 3, [1, 1, 1])),
  graphSection("per_layer_embedder", embedder("decode_per_layer_embedder", 2, [1, 1, 1, 1])),
];

const bundleOf = (options, more) =>
  bundle({
    graph: decoder(options),
    metadata: { 13: byId(PAD) },
    window: options.ring?.window,
    more,
  });

test.each([
  ["two prefill lengths", {}],
  ["no prefill", { prefills: [] }],
  ["a bool mask", { mask: "bool" }],
  ["a float16 mask and cache", { mask: "float16", cache: "float16" }],
  ["an int8 cache", { cache: "int8" }],
  ["param_tensor", { hasParameters: true }],
  ["other names", { names: { tokens: "token_ids", positions: "positions", mask: "attn_mask" } }],
  ["no mask", { mask: null }],
  ["placeholder lengths", { cacheLength: 61, prefills: [11] }],
  ["several lengths of cache", { cacheLengths: [16, 64, 32] }],
  ["an embedder and a per-layer one", { embedders: true }],
  ["a ring", { ring: RING, pad: PAD }],
  [
    "a ring with a bool mask, shorter than a prefill",
    { ring: { length: 5, window: 5 }, pad: PAD, mask: "bool" },
  ],
  ["a ring that takes padding for tokens", { ring: RING }],
  ["recurrent state", { isRecurrent: true, pad: PAD }],
  ["recurrent state that takes padding for tokens", { isRecurrent: true }],
])("a decoder with %s answers, whatever it held before", async (_, options) => {
  const model = await open(bundleOf(options, options.embedders && embedders));
  expect(model.contextLength).toBe(options.cacheLength ?? 64);
  for (const length of [1, 2, 5, 9, 23])
    await expectAnswer(model, promptOf(length, length), options);
  // The pad token is a token like any other in a prompt.
  const talk = await expectAnswer(model, [...promptOf(6), PAD, PAD, ...promptOf(9)], options);
  const longer = await expectAnswer(model, [...talk, ...promptOf(7)], options);
  for (const shared of [33, 31, 20, 20, 3]) {
    await expectAnswer(model, [...longer.slice(0, shared), 7], options, 2);
  }
  // The last prefill step has no room for padding.
  await expectAnswer(model, promptOf(model.contextLength - 1), options, 1);
});

describe.each(["cpu", "reference"])("on %s", (backend) => {
  test.each([
    ["dynamic shapes", { prefills: [-1], cacheLength: -1 }],
    ["fixed shapes", { prefills: [64], cacheLength: 700 }],
  ])("a talk outgrows the first cache of a decoder with %s", async (_, options) => {
    const model = await open(bundle({ graph: decoder(options), metadata: { 5: 600 } }), {
      backend,
    });
    expect(model.contextLength).toBe(600);
    const talk = await expectAnswer(model, promptOf(250), {}, 12);
    await expectAnswer(model, [...talk, ...promptOf(300)]);
    await expectAnswer(model, promptOf(5, 2));
  });
});

test("a fork of a model with embedders answers by itself, in a worker too", async () => {
  for (const worker of [false, true]) {
    const model = await open(bundleOf({ embedders: true }, embedders), { worker });
    const fork = await model.fork();
    await Promise.all([expectAnswer(model, promptOf(9)), expectAnswer(fork, promptOf(12, 2))]);
    model.dispose();
    await expectAnswer(fork, promptOf(14, 2));
    expect(fork.memory.file).toBeGreaterThan(embedders[0].content.length * 2);
    fork.dispose();
  }
});

test.each([
  [
    "no decode signature",
    () => bundle({ graph: embedders[0].content }),
    "unsupported",
    /no language model/,
  ],
  [
    "an unknown input",
    () => bundleOf({ names: { tokens: "tokens", positions: "input_pos", mask: "cos" } }),
    "unsupported",
    /"decode" takes "cos", float32 \[1, 1, 1, 64\]/,
  ],
  [
    "no embedder",
    () => bundleOf({ embedders: true }),
    "invalid_model",
    /takes "embeddings", but has no embedder/,
  ],
  [
    "a ring with no window",
    () => bundle({ graph: decoder({ ring: RING }) }),
    "unsupported",
    /ring buffer/,
  ],
])("a bundle with %s is refused", async (_, make, code, message) => {
  await expectError(open(make()), code, message);
});
