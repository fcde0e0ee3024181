// Tensors that are large enough for the server's threads, its slices, and a worker of their own.
import { deflateSync, gzipSync } from "node:zlib";
import { writeModel } from "../js/support/model-writer.mjs";
import { affine, identity } from "../js/support/models.mjs";
import { saved } from "../js/support/scripts.mjs";
import { askAffine, bytesOf, infer } from "./support/client.mjs";
import { startServer } from "./support/command.mjs";
import { filler, fillRequest, listOf, requestOf } from "./support/overload.mjs";

const pair = writeModel({
  tensors: { a: { dtype: "int64", shape: [-1] }, b: { dtype: "float64", shape: [-1] } },
  inputs: ["a", "b"],
  outputs: ["a", "b"],
});
const models = {
  affine: affine(),
  pair,
  fill: filler(),
  strings: identity({ dtype: "string", shape: [-1] }),
};
const paths = Object.entries(models).map(([name, bytes]) => saved(`${name}.tflite`, bytes));
const { url } = await startServer(...paths, "--workers", "1");
const range = (length, valueOf) => Array.from({ length }, (_, i) => valueOf(i));

test("nested JSON keeps its order across slices: plain, in chunks and compressed", async () => {
  const rows = range(100_000, (i) => [i, -i, i / 2]);
  const body = requestOf([rows.length, 3], JSON.stringify(rows, null, 1));
  const right = String(rows.flatMap(([a, b, c]) => [a + 10, 2 * b + 10, 3 * c + 10]));
  for (const options of [
    {},
    { headers: { "transfer-encoding": "chunked" } },
    { body: gzipSync(body), headers: { "content-encoding": "gzip" } },
    { body: deflateSync(body), headers: { "content-encoding": "deflate" } },
  ]) {
    const { json } = await infer(url, "affine", body, options);
    expect(String(json.outputs[0].data) === right).toBe(true);
  }
});

test("long JSON may be followed by binary data, each way, with all 64 bits", async () => {
  const a = range(50_000, (i) => 2n ** 62n + BigInt(i));
  const b = bytesOf(Float64Array.from(range(200_000, (i) => i / 7)));
  const request = `{"outputs":[{"name":"b","parameters":{"binary_data":true}},{"name":"a"}],"inputs":[
    {"name":"b","datatype":"FP64","shape":[200000],"parameters":{"binary_data_size":${b.length}}},
    {"name":"a","datatype":"INT64","shape":[50000],"data":[${a}]}]}`;
  const { text, binary } = await infer(url, "pair", request, { binary: b });
  expect([text.endsWith(`"data":[${a}]}]}`), binary.equals(b)]).toEqual([true, true]);
});

test("strings are not cut at their own commas and brackets", async () => {
  const data = range(20_000, (i) => `é,[${i}]\\"`);
  const { json } = await infer(
    url,
    "strings",
    requestOf([data.length], JSON.stringify(data), "BYTES"),
  );
  expect(json.outputs[0].data).toEqual(data);
});

test.each([
  [
    "a wrong value",
    requestOf([30_000, 3], listOf(1, 90_000).replace(/1]$/, "true]")),
    /element 89999 is Boolean/,
  ],
  ["too many values", requestOf([1, 3], listOf(1, 1e6)), /1000000 values where \[1,3\] has 3/],
  [
    "a huge id",
    requestOf([1, 3], "[1,1,1]", "FP32", `"id":"${"1".repeat(2 ** 20)}",`),
    /over 1048576 bytes of JSON besides its data/,
  ],
])("400 for %s", async (_, request, cause) => {
  const { status, json } = await infer(url, "affine", request);
  expect([status, json.error]).toEqual([400, expect.stringMatching(cause)]);
});

test("white space does not count against the limit on the rest of the JSON", async () => {
  const { json } = await infer(
    url,
    "affine",
    requestOf([1, 3], "[1,1,1]", "FP32", " ".repeat(2e6)),
  );
  expect(json.outputs[0].data).toEqual([11, 12, 13]);
});

test("a run too large for the pool is answered, up to a limit that the error says how to raise", async () => {
  expect(await askAffine(url, 2, { rows: 1e6, isBinary: true })).toBe(true);
  const { binary } = await infer(url, "fill", fillRequest(18e6, 2, true));
  expect(binary.equals(bytesOf(new Float32Array(18e6).fill(2)))).toBe(true);
  for (const [count, cause] of [
    [51e6, /outputs would pass.*--max-memory-bytes/],
    [110e6, /model's memory cap.*--max-memory-bytes/],
  ]) {
    const { status, json } = await infer(url, "fill", fillRequest(count, 2, true));
    expect([status, json.error]).toEqual([400, expect.stringMatching(cause)]);
  }
});

test("a model's own arena is not taken from what a run may have", async () => {
  const index = (value) => ({ dtype: "int32", shape: [1], data: Int32Array.of(value) });
  const wide = writeModel({
    tensors: {
      x: { shape: [] },
      size: index(110e6),
      all: { shape: [110e6] },
      last: index(110e6 - 1),
      y: { shape: [1] },
    },
    nodes: [
      { op: "FILL", inputs: ["size", "x"], outputs: ["all"] },
      { op: "GATHER", inputs: ["all", "last"], outputs: ["y"] },
    ],
    inputs: ["x"],
    outputs: ["y"],
  });
  const server = await startServer(saved("wide.tflite", wide), "--workers", "1");
  const { json } = await infer(server.url, "wide", requestOf([], "[3]"));
  expect(json).toMatchObject({ outputs: [{ data: [3] }] });
});

test("--max-memory-bytes is the only limit on a run where it is given", async () => {
  const capped = await startServer(paths[2], "--workers", "1", "--max-memory-bytes", "1000000");
  const { status, json } = await infer(capped.url, "fill", fillRequest(1e6, 2, true));
  expect([status, json.error]).toEqual([400, expect.stringMatching(/memory cap of 1000000/)]);
});
