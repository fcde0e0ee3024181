import { once } from "node:events";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import express from "express";
import { expectAffineWorks, expectError, open, valuesOf } from "./support/expectations.mjs";
import { writeModel } from "./support/model-writer.mjs";
import { affine, unary } from "./support/models.mjs";
import { saved } from "./support/scripts.mjs";

const bytes = affine();
const path = saved("a model #1.tflite", bytes);
const HTML = "<!doctype html><html><body>Not found</body></html>";

const server = express()
  .get("/model", (_, response) => response.end(bytes))
  .get("/zipped", (_, response) => response.set("content-encoding", "gzip").end(gzipSync(bytes)))
  .get("/page", (_, response) => response.send(HTML))
  .get("/dropped", (request, response) => {
    response.set("content-length", "9999").write(bytes, () => request.socket.destroy());
  })
  .listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${server.address().port}`;
afterAll(() => {
  server.close();
  server.closeAllConnections();
});

function inChunks(size) {
  return new ReadableStream({
    start(stream) {
      for (let at = 0; at < bytes.length; at += size) stream.enqueue(bytes.slice(at, at + size));
      stream.close();
    },
  });
}

const announcing = (length) =>
  new Response(inChunks(100), { headers: { "content-length": length } });
const padded = Uint8Array.of(1, 2, 3, ...bytes, 4);

test.each(
  Object.entries({
    "a path": () => path,
    "a file URL": () => pathToFileURL(path),
    "a file URL as text": () => pathToFileURL(path).href,
    "an http URL": () => `${origin}/model`,
    "a compressed response": () => new URL(`${origin}/zipped`),
    "a data URL": () => `data:;base64,${Buffer.from(bytes).toString("base64")}`,
    "an ArrayBuffer": () => bytes.buffer,
    "a view at an odd offset": () => new DataView(padded.buffer, 3, bytes.length),
    "a Blob": () => new Blob([bytes]),
    "a Response": () => new Response(bytes),
    "a response longer than announced": () => announcing(250),
    "a response shorter than announced": () => announcing(99_999),
    "a stream": () => inChunks(7),
  }),
)("loads %s", async (_, source) => expectAffineWorks(await open(source())));

test("neither keeps nor changes the caller's bytes", async () => {
  const mine = bytes.slice();
  const model = await open(mine);
  expect(mine).toEqual(bytes);
  mine.fill(0);
  await expectAffineWorks(model);
});

test.each([
  ["an empty file", () => new Uint8Array(), "invalid_model", /empty/],
  ["a cut file", () => bytes.subarray(0, bytes.length / 2), "invalid_model", /cut|damaged/],
  ["an HTML page", () => `${origin}/page`, "invalid_model", /\/page.*HTML/],
  ["a missing URL", () => `${origin}/missing`, "fetch", /\/missing.*404/],
  ["a dropped connection", () => `${origin}/dropped`, "fetch", /\/dropped/],
  ["a missing path", () => `${path}.missing`, "fetch", /tflite\.missing.*no such file/],
  ["a folder", () => dirname(path), "fetch", /directory/],
  [
    "an unknown operator",
    () => unary("Mystery", { shape: [1] }),
    "unsupported",
    /Mystery.*customOps/,
  ],
  ["no source", () => undefined, "invalid_input", /not Undefined/],
  ["a promise", () => Promise.resolve(bytes), "invalid_input", /not Promise/],
  [
    "a stream of text",
    () => new Blob(["a"]).stream().pipeThrough(new TextDecoderStream()),
    "invalid_input",
    /not String/,
  ],
])("refuses %s, and then loads a model", async (_, source, code, message) => {
  await expectError(open(source()), code, message);
  await expectAffineWorks(await open(bytes));
});

test.each([
  [() => announcing(bytes.length), bytes.length],
  [() => inChunks(100), undefined],
])("reports progress", async (source, total) => {
  const reports = [];
  await open(source(), { onProgress: (...report) => reports.push(report) });
  expect(reports[0]).toEqual([100, total]);
  expect(reports.at(-1)).toEqual([bytes.length, total]);
});

test("an abort ends a stalled load and cancels its stream", async () => {
  const controller = new AbortController();
  let isCancelled = false;
  const stalled = new ReadableStream({
    start: (stream) => stream.enqueue(bytes.slice(0, 10)),
    cancel: () => void (isCancelled = true),
  });
  const onProgress = () => setTimeout(() => controller.abort("enough"));
  const error = await expectError(
    open(stalled, { signal: controller.signal, onProgress }),
    "aborted",
    /enough/,
  );
  expect([error.cause, isCancelled]).toEqual(["enough", true]);
  await expectError(open(bytes, { signal: controller.signal }), "aborted", /enough/);
});

describe("external weights", () => {
  const model = writeModel(
    {
      tensors: {
        x: { shape: [2] },
        w: { shape: [2], fields: { external_buffer: 7 } },
        y: { shape: [2] },
      },
      nodes: [{ op: "ADD", inputs: ["x", "w"], outputs: ["y"] }],
      inputs: ["x"],
      outputs: ["y"],
    },
    {
      external_buffer_groups: [{ name: "weights.bin" }],
      external_buffers: [{ id: 7, group: 0, offset: 4, length: 8 }],
    },
  );
  const withWeights = (weights) => open(model, { externalWeights: { "weights.bin": weights } });

  test("come from any source", async () => {
    const loaded = await withWeights(saved("weights.bin", Float32Array.of(0, 10, 20)));
    expect(valuesOf(loaded.runSync([[1, 2]])[0])).toEqual([11, 22]);
  });

  test("are named when they are missing or short", async () => {
    await expectError(open(model), "invalid_model", /weights\.bin/);
    await expectError(withWeights(new Uint8Array(8)), "invalid_model", /"w"/);
  });
});

test.each([
  [{ backend: "gpu" }, "invalid_input", /backend must be one of/],
  [{ backend: "webgpu" }, "backend", /no navigator.gpu/],
  [{ threads: 0 }, "invalid_input", /threads/],
  [{ threads: 1.5 }, "invalid_input", /threads/],
  [{ threads: 65 }, "limit", /the most is 64/],
  [{ resize: true }, "invalid_input", /resize/],
  [{ maxMemoryBytes: NaN }, "invalid_input", /maxMemoryBytes/],
  [{ maxMemoryBytes: 100 }, "limit", /cap of 100/],
  [{ signal: {} }, "invalid_input", /AbortSignal/],
  [{ customOps: { Twice: {} } }, "invalid_input", /customOps/],
])("refuses the options %o", (options, code, message) =>
  expectError(open(bytes, options), code, message),
);
