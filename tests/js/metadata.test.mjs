import { inspect } from "flatrun";
import { open } from "./support/expectations.mjs";
import { colourMetadata, colourModel } from "./support/labelled.mjs";
import { appendZip, asZip64, concat, zip } from "./support/zips.mjs";
import { affine } from "./support/models.mjs";

const block = colourMetadata();
const bare = colourModel(block);
const COLOURS = ["red", "green", "blue"];
const withLabels = (content, level) => appendZip(bare, zip({ "labels.txt": content }, level));

test("a model, its signatures and its forks carry what the metadata says", async () => {
  const files = { "labels.txt": "red\ngreen\nblue", "labels-fr.txt": "rouge", "語彙.txt": "a" };
  const model = await open(new Blob([appendZip(bare, zip(files))]));
  const fork = await model.fork();
  for (const runner of [model, model.signatures.classify, fork]) {
    expect(runner.inputs[0].normalization).toEqual({ mean: [127.5], std: [127.5] });
    expect(runner.inputs[0]).not.toHaveProperty("labels");
    expect(runner.outputs[0].labels).toEqual(COLOURS);
  }
  model.dispose();
  fork.dispose();
  const { files: packed, ...rest } = structuredClone(fork.metadata);
  expect(rest).toEqual({
    name: "Colours",
    description: "Which of red, green and blue a picture has most of",
    version: "v1",
    author: "flatrun",
    license: "Apache-2.0",
    warnings: [],
  });
  const texts = Object.entries(packed).map(([name, bytes]) => [name, String(Buffer.from(bytes))]);
  expect(Object.fromEntries(texts)).toEqual(files);
  expect(fork.metadata.files.constructor).toBeUndefined();
});

test("a model with no block still gives its packed files", async () => {
  const { metadata } = await open(appendZip(affine(), zip({ "metadata.json": "{}" })));
  expect(String.fromCharCode(...metadata.files["metadata.json"])).toBe("{}");
});

test("a model with no metadata has none", async () => {
  expect((await open(affine())).metadata).toBeUndefined();
});

test.each([
  ["offsets from the file's start", withLabels("red\ngreen\nblue")],
  ["offsets from the zip's start", concat(bare, zip({ "labels.txt": "red\ngreen\nblue" }))],
  ["compression", withLabels("red\ngreen\nblue", 9)],
  ["ZIP64", concat(bare, asZip64(zip({ "labels.txt": "red\ngreen\nblue" })))],
  ["bytes after the zip", concat(withLabels("red\ngreen\nblue"), new Uint8Array(100))],
  ["CRLF", withLabels("red\r\ngreen\r\nblue\r\n")],
  ["CR", withLabels("red\rgreen\rblue")],
  ["a BOM", withLabels("\uFEFFred\ngreen\nblue\n")],
  ["spaces and empty last lines", withLabels("red \ngreen\t\nblue\n\n \n")],
])("labels are read with %s", async (_, file) => {
  expect((await open(file)).outputs[0].labels).toEqual(COLOURS);
});

test.each([
  ["any script", ["赤", "зелёный 🌿", "أزرق"]],
  ["an empty line in its place", ["", "", "blue"]],
  ["markup", ["<b>red</b>", "a, b", '"c"']],
])("labels keep %s", async (_, labels) => {
  expect((await open(withLabels(labels.join("\n")))).outputs[0].labels).toEqual(labels);
});

const misdirected = withLabels("red\ngreen\nblue");
misdirected.fill(0xff, -6, -3);

test.each([
  ["no packed files", bare, /"labels.txt" is missing/],
  ["a zip that is cut short", withLabels("red").slice(0, -5), /"labels.txt" is missing/],
  ["a damaged zip", misdirected, /zip archive is damaged/],
  ["an empty label file", withLabels("\n"), /"labels.txt" is empty/],
  ["labels in UTF-16", withLabels(Buffer.from("\uFEFFred", "utf16le")), /not UTF-8/],
  ["a block that is cut short", colourModel(block.slice(0, 60)), /block is damaged/],
  ["a block of another kind", colourModel(new Uint8Array(64)), /block is damaged/],
])("a model with %s runs, and warns", async (_, file, warning) => {
  const model = await open(file);
  expect(model.metadata.warnings[0]).toMatch(warning);
  expect(model.outputs[0].labels).toBeUndefined();
  const [scores] = await model.run(new Float32Array(48).fill(2));
  expect([...scores.data]).toEqual([2, 2, 2]);
});

test("no damaged byte of the block or the zip stops a model", async () => {
  const file = withLabels("red\ngreen\nblue\n".repeat(3), 9);
  const start = Buffer.from(file).indexOf(block);
  const spans = [
    [start, start + block.length],
    [bare.length, file.length],
  ];
  let warned = 0;
  for (const [from, to] of spans) {
    for (let at = from; at < to; at++) {
      const { inputs, metadata } = await inspect(file.with(at, file[at] ^ 0xff));
      expect(inputs[0].shape).toEqual([1, 4, 4, 3]);
      warned += metadata.warnings.length;
    }
  }
  expect(warned).toBeGreaterThan(100);
});
