// The three kinds of file, from every kind of source, and those that are refused.
import { inspect } from "flatrun";
import { expectError, open as openGraph } from "../js/support/expectations.mjs";
import { saved } from "../js/support/scripts.mjs";
import { concat, zip } from "../js/support/zips.mjs";
import {
  askedIds,
  bundle,
  byId,
  graphSection,
  KIND,
  litertlm,
  proto,
  task,
  TEMPLATE,
  tokenizerSection,
} from "./support/bundles.mjs";
import { decoder, embedder } from "./support/graphs.mjs";
import { expectAnswer, open, promptOf, user } from "./support/talking.mjs";
import { bytesOf, END, START, tokenizerJson } from "./support/tokenizer.mjs";

const [graph, tokenizer] = [decoder(), tokenizerJson()];
const metadata = proto({ 2: byId(END), 7: TEMPLATE });
const file = bundle({ graph });
const taskFiles = { TF_LITE_PREFILL_DECODE: graph, TOKENIZER_MODEL: tokenizer, METADATA: metadata };
const vision = graphSection("vision_encoder", concat("not even a graph"));

/** It fills one buffer again and again, as a reader of files may. */
function trickle(bytes, size) {
  const buffer = new Uint8Array(size);
  let at = 0;
  const pull = (controller) => {
    const chunk = bytes.subarray(at, (at += size));
    if (chunk.length === 0) return controller.close();
    buffer.set(chunk);
    controller.enqueue(buffer.subarray(0, chunk.length));
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

describe.each([
  [".litertlm", bundle({ graph, more: [vision] }), {}],
  [".task", task({ TF_LITE_VISION_ENCODER: "skipped", ...taskFiles }), {}],
  [".tflite", graph, { tokenizer: saved("tokenizer.json", tokenizer), chatTemplate: TEMPLATE }],
])("a %s file", (extension, bytes, options) => {
  test.each([
    ["bytes", () => bytes, bytes.length],
    ["a path", () => saved(`model${extension}`, bytes), bytes.length],
    ["a stream of small chunks", () => trickle(bytes, 97), undefined],
  ])("talks from %s", async (_, source, size) => {
    for (const worker of size ? [false] : [false, true]) {
      const progress = [];
      const onProgress = (...counts) => progress.push(counts);
      const model = await open(source(), { ...options, worker, onProgress });
      expect([...model.encode([user("Hi")])]).toEqual(askedIds("Hi"));
      await expectAnswer(model, promptOf(11));
      expect(progress.at(-1)).toEqual([size ?? expect.any(Number), size]);
    }
  });

  test.each([40, 600, Math.floor(bytes.length / 2)])(
    "that ends after %i bytes is refused",
    (length) =>
      expectError(open(bytes.slice(0, length), options), "invalid_model", /cut short|damaged/),
  );
});

test("an abort between two graphs ends the download", async () => {
  const stopping = new AbortController();
  const padded = bundle({ graph, more: [graphSection("embedder", new Uint8Array(999))] });
  let isCancelled = false;
  const stream = new ReadableStream(
    {
      start: (controller) => controller.enqueue(padded.subarray(0, -999)),
      pull: () => stopping.abort(),
      cancel: () => void (isCancelled = true),
    },
    { highWaterMark: 0 },
  );
  await expectError(open(stream, { signal: stopping.signal }), "aborted", /Aborted/);
  expect(isCancelled).toBe(true);
});

test("an older .task bundle has its start, stops and affixes in other fields", async () => {
  const affixes = { 1: { 2: "U:", 3: "<|end|>" }, 2: { 2: "A:", 3: ";" } };
  const model = await open(
    task({ ...taskFiles, METADATA: proto({ 4: START, 5: "<|end|>", 17: affixes }) }),
  );
  const talk = [user("a"), { role: "assistant", content: "b" }, user("c")];
  expect([...model.encode(talk)]).toEqual([
    START,
    ...bytesOf("U:a"),
    END,
    ...bytesOf("A:b;U:c"),
    END,
    ...bytesOf("A:"),
  ]);
});

const only = (...sections) => litertlm(sections);
const decoderSection = graphSection("prefill_decode", graph);
const FOR_OTHER_ENGINES = [
  [
    "weights for a hand-written engine",
    only(graphSection("artisan_text_decoder", graph)),
    /no ordinary \.tflite graph, only .*artisan_text_decoder for a GPU/,
  ],
  [
    "a graph for a chip",
    only(graphSection("prefill_decode", graph, { backend_constraint: "npu" })),
    /only what one engine or chip can run: "prefill_decode for npu"/,
  ],
  ["no graph", only(tokenizerSection(tokenizer)), /holds no ordinary \.tflite graph$/],
  ["a later version", litertlm([decoderSection], { version: 2 }), /version 2, which is too new/],
];

test.each([
  ...FOR_OTHER_ENGINES.map(([name, bytes, message]) => [name, bytes, "unsupported", message]),
  ["other graphs", only(vision), "unsupported", /no language model, only "vision_encoder"/],
  [
    "a split cache",
    bundle({ graph, more: [graphSection("aux", graph)] }),
    "unsupported",
    /split cache/,
  ],
  ["no tokenizer", only(decoderSection), "invalid_model", /no tokenizer; give `tokenizer`/],
  [
    "a damaged tokenizer",
    only({ kind: KIND.tokenizer, content: concat("0123456789ab") }, decoderSection),
    "invalid_model",
    /tokenizer is damaged/,
  ],
  [
    "damaged metadata",
    only({ kind: KIND.metadata, content: concat([10, 99]) }, decoderSection),
    "invalid_model",
    /metadata is damaged/,
  ],
  [
    "sections that overlap",
    litertlm([decoderSection], { misplace: (list) => [...list, ...list] }),
    "invalid_model",
    /overlap/,
  ],
  [
    "a tokenizer that is said to be huge",
    litertlm([decoderSection, tokenizerSection(tokenizer)], {
      misplace: ([a, b]) => [a, { ...b, end: 2 ** 40 }],
    }),
    "limit",
    /tokenizer has over 64 MiB/,
  ],
  [
    "a tokenizer that unpacks to too much",
    bundle({ graph, tokenizer: new Uint8Array(65 << 20) }),
    "limit",
    /tokenizer has over 64 MiB/,
  ],
  ["compressed files", zip(taskFiles, 9), "unsupported", /zip -0/],
  ["no bundle around it", graph, "invalid_input", /bare \.tflite file needs `tokenizer`/],
  ["another format", concat("GGUF", new Uint8Array(99)), "invalid_model", /but a GGUF model/],
  ["nothing in it", new Uint8Array(), "invalid_model", /not a \.litertlm, \.task or \.tflite/],
])("a file with %s is refused", (_, bytes, code, message) =>
  expectError(open(bytes), code, message),
);

test("a tokenizer that cannot be read is named", () =>
  expectError(open(graph, { tokenizer: "missing.json" }), "fetch", /missing\.json/));

describe("load and inspect", () => {
  const two = bundle({ graph, more: [graphSection("embedder", embedder("embedder", 3, [1]))] });

  test.each([0, 1e6])("open a bundle's only graph, beside %i other bytes", async (length) => {
    const more = [{ kind: KIND.sentencePiece, content: new Uint8Array(length) }];
    const model = await openGraph(saved("one.litertlm", bundle({ graph, more })));
    expect(Object.keys(model.signatures)).toEqual(["prefill_4", "prefill_8", "decode"]);
    expect(model.memory.file).toBeLessThan(2 * graph.length);
  });

  test("list several graphs, and take the entry that is asked for", async () => {
    expect((await inspect(two)).entries).toEqual(["prefill_decode", "embedder"]);
    expect((await inspect(two, { entry: "embedder" })).operators).toEqual({
      CAST: 1,
      MUL: 1,
      RESHAPE: 1,
    });
    const [row] = await (await openGraph(two, { entry: "embedder" })).run([[5]]);
    expect([...row.data]).toEqual([15]);
    await expectError(openGraph(two), "invalid_input", /one of "prefill_decode", "embedder"/);
  });

  test.each(FOR_OTHER_ENGINES)("refuse a bundle with %s", async (_, bytes, message) => {
    await expectError(openGraph(bytes), "unsupported", message);
    await expectError(inspect(bytes), "unsupported", message);
  });

  test("refuse one that is cut short", () =>
    expectError(openGraph(file.slice(0, -1)), "invalid_model", /bundle is cut short/));
});
