// The server stays live and small under each kind of overload, with its default flags.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { Worker } from "node:worker_threads";
import { crc32, gzipSync } from "node:zlib";
import { writeModel } from "../js/support/model-writer.mjs";
import { affine, identity } from "../js/support/models.mjs";
import { saved } from "../js/support/scripts.mjs";
import { askAffine } from "./support/client.mjs";
import { startServer } from "./support/command.mjs";
import {
  filler,
  fillRequest,
  headOf,
  listOf,
  metric,
  rawClient,
  requestOf,
  statusOf,
  until,
} from "./support/overload.mjs";

const TIME_LIMIT_MS = 120_000;
const MB = 1e6;

/** y = -tile(x, 5). For 1600 x 1600 x 3 floats it takes 340 MB, and answers with 154 MB. */
const widener = writeModel({
  tensors: {
    x: { shape: [-1] },
    times: { dtype: "int32", shape: [1], data: Int32Array.of(5) },
    tiled: { shape: [-1] },
    y: { shape: [-1] },
  },
  nodes: [
    { op: "TILE", inputs: ["x", "times"], outputs: ["tiled"] },
    { op: "NEG", inputs: ["tiled"], outputs: ["y"] },
  ],
  inputs: ["x"],
  outputs: ["y"],
});
const MODELS = {
  affine: affine(),
  fill: filler(),
  widen: widener,
  floats: identity({ shape: [-1] }),
  longs: identity({ dtype: "int64", shape: [-1] }),
  strings: identity({ dtype: "string", shape: [-1] }),
};

/** Linux's figures for the process: VmRSS is its resident memory, and VmHWM the most of that. */
const megabytes = ({ pid }, name) =>
  (readFileSync(`/proc/${pid}/status`, "utf8").match(`${name}:\\s*(\\d+)`)[1] * 1024) / MB;

function underLoad(title, model, load) {
  test(
    title,
    async () => {
      const paths = [...new Set([model, "affine"])].map((name) =>
        saved(`${name}.tflite`, MODELS[name]),
      );
      const { url, child, exited } = await startServer(...paths, "--workers", "2");
      const start = megabytes(child, "VmRSS");
      const probe = new Worker(new URL("support/probe.mjs", import.meta.url), { workerData: url });
      try {
        await once(probe, "message");
        await load((body, options) => post(`${url}/v2/models/${model}/infer`, body, options), url);
        const end = performance.now();
        // Small requests go on meanwhile.
        await until(
          async () => (await askAffine(url, 1)) && megabytes(child, "VmRSS") < start + 300,
          15_000,
        );
        const settledMs = performance.now() - end;
        probe.postMessage("report");
        const [worstMs] = await once(probe, "message");
        const peak = megabytes(child, "VmHWM");
        const [live, most, from, ms] = [worstMs, peak, start, settledMs].map(Math.round);
        process.stderr.write(
          `${title}: live in ${live} ms; ${from} to ${most} MB; back in ${ms} ms\n`,
        );
        expect(worstMs).toBeLessThan(250);
        expect(peak).toBeLessThan(1000);
        await until(
          async () => (await metric(url, 'flatrun_budget_used{budget="requests"}')) === 0,
        );
      } finally {
        await probe.terminate();
        child.kill("SIGKILL");
        await exited;
      }
    },
    TIME_LIMIT_MS,
  );
}

/** Resolves to the status, and the answer's checksum, since it may be too long to keep. */
async function post(url, body, headers = {}) {
  const [response] = await once(
    request(url, { method: "POST", agent: false, headers }).end(body),
    "response",
  );
  let skipped = Number(response.headers["inference-header-content-length"] ?? 0);
  let checksum = 0;
  for await (const chunk of response) {
    if (skipped < chunk.length) checksum = crc32(chunk.subarray(skipped), checksum);
    skipped = Math.max(skipped - chunk.length, 0);
  }
  return { status: response.statusCode, checksum };
}

const many = (count, ask) => Promise.all(Array.from({ length: count }, (_, i) => ask(i)));
const statuses = (answers) => [...new Set(answers.map((it) => it.status ?? it))].sort();
const GZIP = { "content-encoding": "gzip" };
const CHUNKED = { "transfer-encoding": "chunked" };

const jsonAnswer = (model, name, datatype, count, data, id = "") =>
  `{"model_name":"${model}","model_version":"1",${id}"outputs":` +
  `[{"name":"${name}","datatype":"${datatype}","shape":[${count}],"data":${data}}]}`;

/** At least so many are answered, and rightly. The others are told to come back. */
function expectRightOrBusy(answers, right, least) {
  const served = answers.filter(({ status }) => status !== 503);
  const expected = { status: 200, checksum: crc32(right) };
  expect(served).toEqual(served.map(() => expected));
  expect(served.length).toBeGreaterThanOrEqual(least);
}

const floatBytes = (count, value) => Buffer.from(new Float32Array(count).fill(value).buffer);

function inBinary(datatype, count, bytes) {
  const input = {
    name: "x",
    datatype,
    shape: [count],
    parameters: { binary_data_size: bytes.length },
  };
  const json = Buffer.from(
    JSON.stringify({ parameters: { binary_data_output: true }, inputs: [input] }),
  );
  return [Buffer.concat([json, bytes]), { "inference-header-content-length": json.length }];
}

underLoad("gzip bombs, deep nesting and huge ids", "floats", async (post) => {
  const bombs = [
    requestOf([1], listOf(0, 16e6)),
    requestOf([1], listOf("[]", 10e6)),
    requestOf([10e6], listOf("{}", 10e6)),
    requestOf([1], "[".repeat(16e6) + "]".repeat(16e6)),
    requestOf([1], "[1]", "FP32", `"parameters":{"a":${"[".repeat(16e6) + "]".repeat(16e6)}},`),
    requestOf([1], "[1]", "FP32", `"a":${listOf("{}", 10e6)},`),
    requestOf([1], "[1]", "FP32", `"id":"${"1".repeat(32e6)}",`),
    requestOf([1], `["${"1".repeat(32e6)}"]`),
    requestOf(listOf(1, 16e6).slice(1, -1), "[1]"),
  ].map((text) => gzipSync(text, { level: 1 }));
  expect(statuses(await many(18, (i) => post(bombs[i % bombs.length], GZIP)))).toEqual([400]);
  const endless = gzipSync(Buffer.alloc(300 * MB, " "), { level: 1 });
  const answers = await many(200, () => post(endless, GZIP));
  expect(statuses(answers.filter(({ status }) => status !== 503))).toEqual([413]);
});

for (const [kind, headers] of Object.entries({ "of a known length": {}, "in chunks": CHUNKED })) {
  underLoad(`200 clients with 8.5 MB of JSON, ${kind}`, "floats", async (post) => {
    const data = listOf(Math.fround(0.1), 425_000);
    const id = '"id":"1234567890123456",';
    const body = Buffer.from(requestOf([425_000], data, "FP32", id));
    const right = jsonAnswer("floats", "x", "FP32", 425_000, data, id);
    expectRightOrBusy(await many(200, () => post(body, headers)), right, 10);
  });
}

underLoad("1,000 clients with short requests", "floats", async (post) => {
  const answers = await many(1000, () => post(requestOf([2], "[1,2]")));
  expectRightOrBusy(answers, jsonAnswer("floats", "x", "FP32", 2, "[1,2]"), 130);
});

underLoad("16 million values in JSON, each way", "longs", async (post) => {
  const data = listOf(7, 16e6);
  const body = gzipSync(requestOf([16e6], data, "INT64"), { level: 1 });
  expectRightOrBusy(
    await many(3, () => post(body, GZIP)),
    jsonAnswer("longs", "x", "INT64", 16e6, data),
    1,
  );
});

underLoad("answers of 320 MB of JSON", "fill", async (post) => {
  const right = jsonAnswer("fill", "y", "FP32", 16e6, listOf(Math.fround(0.1), 16e6));
  expectRightOrBusy(await many(2, () => post(fillRequest(16e6, 0.1, false))), right, 1);
});

underLoad("the most strings", "strings", async (post) => {
  const bytes = Buffer.alloc(5 * 2 ** 18, Uint8Array.of(1, 0, 0, 0, 0xff));
  const request = inBinary("BYTES", 2 ** 18, bytes);
  expectRightOrBusy(await many(8, () => post(...request)), bytes, 8);
  const data = `["${"\\n".repeat(16e6)}"]`;
  const body = Buffer.from(requestOf([1], data, "BYTES"));
  expectRightOrBusy(
    await many(4, () => post(body)),
    jsonAnswer("strings", "x", "BYTES", 1, data),
    2,
  );
});

underLoad("60 uploads that stall", "floats", async (_, url) => {
  const spaces = Buffer.alloc(30 * MB - 1, " ");
  const stalled = Array.from({ length: 60 }, (_, i) =>
    i % 2
      ? rawClient(url, headOf("floats", 30 * MB), spaces)
      : rawClient(url, headOf("floats"), `${(30 * MB).toString(16)}\r\n`, spaces),
  );
  await until(async () => (await metric(url, 'flatrun_budget_waiting{budget="requests"}')) > 50);
  const start = performance.now();
  expect(await askAffine(url, 2, { rows: 50_000 })).toBe(true);
  expect(performance.now() - start).toBeLessThan(2000);
  expect(statuses(await Promise.all(stalled.map(statusOf)))).toEqual([408, 503]);
  expect(performance.now() - start).toBeLessThan(35_000);
  for (const socket of stalled) socket.destroy();
});

underLoad("60 clients that do not read their answers", "fill", async (_, url) => {
  const deaf = Array.from({ length: 60 }, (_, i) => {
    const body = fillRequest([2e6, 15e6, 50e6][i % 3], 0.1, i % 3 === 2 || i % 2 === 0);
    return rawClient(url, headOf("fill", body.length), body);
  });
  await until(async () => (await metric(url, 'flatrun_budget_waiting{budget="answers"}')) > 20);
  expect(await askAffine(url, 2, { rows: 1000 })).toBe(true);
  // They stay connected, so it is the server that ends each of them.
  await until(
    async () => (await metric(url, 'flatrun_budget_used{budget="requests"}')) === 0,
    60_000,
  );
  expect(await metric(url, 'flatrun_requests_total{model="fill",status="499"}')).toBeGreaterThan(0);
  for (const socket of deaf) socket.destroy();
});

underLoad("large shapes", "widen", async (post) => {
  const sizes = [1600 * 1600 * 3, 1_400_000].map((count) => async () => {
    const request = inBinary("FP32", count, floatBytes(count, 2));
    expectRightOrBusy(await many(8, () => post(...request)), floatBytes(5 * count, -2), 4);
  });
  await Promise.all(sizes.map((ask) => ask()));
  const tooLarge = gzipSync(requestOf([16e6], listOf(1, 16e6)), { level: 1 });
  expect(statuses(await many(2, () => post(tooLarge, GZIP)))).toEqual([400]);
});

underLoad("the largest answers", "fill", async (post) => {
  const answers = await many(4, () => post(fillRequest(50e6, 1, true)));
  expectRightOrBusy(answers, floatBytes(50e6, 1), 2);
  expect(statuses(await many(4, (i) => post(fillRequest(i % 2 ? 500e6 : 100e6, 1, true))))).toEqual(
    [400],
  );
});
