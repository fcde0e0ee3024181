import { once } from "node:events";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import express from "express";
import { inspect } from "flatrun";
import { expectAffineWorks, expectError, open, valuesOf } from "./support/expectations.mjs";
import { writeModel } from "./support/model-writer.mjs";
import { affine, unary } from "./support/models.mjs";
import { inNewProcess, saved } from "./support/scripts.mjs";
import { zip } from "./support/zips.mjs";

const bytes = affine();
const path = saved("a model #1.tflite", bytes);
const HTML = "<!doctype html><html><body>Not found</body></html>";
const LFS_POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 9\n`;

const server = express()
  .get("/model", (_, response) => response.end(bytes))
  .get("/zipped", (_, response) => response.set("content-encoding", "gzip").end(gzipSync(bytes)))
  .get("/page", (_, response) => response.send(HTML))
  .get("/pointer.wasm", (_, response) => response.type("wasm").end(LFS_POINTER))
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
const partial = (body, range) =>
  new Response(body, { status: 206, headers: range ? { "content-range": range } : {} });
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
    "a 206 response that holds all of it": () =>
      partial(bytes, `bytes 0-${bytes.length - 1}/${bytes.length}`),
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
  // What follows a model, such as its labels, can be cut off with no harm to the graph.
  [`bytes 0-${bytes.length - 1}/${bytes.length + 100}`],
  [`bytes 100-${bytes.length + 99}/${bytes.length + 100}`],
  [`bytes 0-${bytes.length - 1}/*`],
  [undefined],
])("refuses a 206 response with the range %s", async (range) => {
  await expectError(open(partial(bytes, range)), "fetch", /206.*part of the file/);
  const externalWeights = { "weights.bin": partial(bytes, range) };
  await expectError(open(bytes, { externalWeights }), "fetch", /206.*part of the file/);
});

const latin1 = (text) => Buffer.from(text, "latin1");
test.each([
  ["a Git LFS pointer.*git lfs pull", latin1(LFS_POINTER)],
  ["a gzip archive", gzipSync(bytes)],
  ["an archive", Buffer.concat([Buffer.alloc(257, "a"), latin1("ustar\0"), bytes])],
  ["a NumPy .npz", zip({ "arr_0.npy": "" })],
  ["a NumPy .npy", latin1("\x93NUMPY\x01\0v\0{'descr': '<f4'")],
  ["a Keras model", zip({ "metadata.json": "{}", "config.json": "{}", "model.weights.h5": "" })],
  ["a Keras model", latin1("\x89HDF\r\n\x1a\n")],
  ["a PyTorch model", zip({ "archive/data.pkl": "" })],
  ["an ONNX model", latin1("\x08\x07\x12\x07pytorch")],
  ["safetensors", latin1('\x10\0\0\0\0\0\0\0{"w":{}}        ')],
  ["a GGUF model", latin1("GGUF\x03\0\0\0")],
  ["JSON", latin1('{\n  "format": "graph-model"}')],
  ["a picture", latin1("\x89PNG\r\n\x1a\n")],
])("says that a file is %s", async (kind, file) => {
  for (const read of [open, inspect]) {
    await expectError(read(file), "invalid_model", RegExp(`not a .tflite file, but ${kind}`));
  }
});

test("a bundle is one whatever its first file is", async () => {
  await expectAffineWorks(await open(zip({ "metadata.json": "{}", "model.tflite": bytes })));
});

test("says what is at the address of the binary", async () => {
  const urls = ["page", "pointer.wasm", "missing"].map((name) => `${origin}/${name}`);
  const messages = await inNewProcess(
    async ({ configure, load }, path, urls) => {
      const messages = [];
      for (const url of urls) {
        configure({ locate: () => url });
        messages.push(await load(path).catch((error) => `${error.code}: ${error.message}`));
      }
      return messages;
    },
    [path, urls],
  );
  expect(messages).toEqual(
    ["HTML", "Git LFS", "404"].map((cause, i) =>
      expect.stringMatching(`^fetch: .*${urls[i]}.*${cause}`),
    ),
  );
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

test.each([false, true])(
  "progress ends only once the model is ready (worker: %s)",
  async (worker) => {
    const reports = [];
    const onProgress = (loaded, total) => reports.push(loaded === total);
    const unprepared = open(announcing(bytes.length), {
      worker,
      onProgress,
      carry: { no: "such" },
    });
    await expectError(unprepared, "invalid_input", /carry/);
    expect(reports).not.toContain(true);
    await open(announcing(bytes.length), { worker, onProgress });
    expect(reports.indexOf(true)).toBe(reports.length - 1);
  },
);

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

  test.each([
    [LFS_POINTER, /"weights.bin".*Git LFS/],
    [HTML, /"weights.bin".*HTML/],
  ])("are not read from what stands in for them (%#)", async (text, message) => {
    await expectError(withWeights(new Blob([text])), "invalid_model", message);
  });

  test("may start like a file of another kind", async () => {
    const weights = Buffer.from(Float32Array.of(0, 10, 20).buffer).fill("<a\0\0", 0, 4);
    expect(valuesOf((await withWeights(weights)).runSync([[1, 2]])[0])).toEqual([11, 22]);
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
