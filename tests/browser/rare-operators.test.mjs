/* global flatrun */
// A page starts on a common binary, and fetches a complete one only for a model that needs it.
import { affine, unary } from "../js/support/models.mjs";
import { startSite } from "./support/site.mjs";

const { openPage } = await startSite({
  "affine.tflite": affine(),
  "rare.tflite": unary("FlexNeg", { shape: [2] }),
  "unknown.tflite": unary("Shout", { shape: [2] }),
});

const COMMON = expect.stringMatching(/^flatrun-\w+-common\.wasm$/);
const COMPLETE = expect.stringMatching(/^flatrun-\w+\.wasm$/);

/** Also gives the list of the binaries that it and its workers ask for. */
async function openWatchedPage(kind = "isolated") {
  const page = await openPage(kind, "./flatrun.min.js");
  const binaries = [];
  page.context().on("request", (request) => {
    if (request.url().endsWith(".wasm")) binaries.push(request.url().split("/").at(-1));
  });
  return [page, binaries];
}

async function negate(options) {
  const model = await flatrun.load("rare.tflite", options);
  const [y] = await model.run(Float32Array.of(1, -2));
  return [model.threads, ...y.data];
}

test("a rare operator fetches the complete binary once, and earlier models go on", async () => {
  const [page, binaries] = await openWatchedPage();
  await page.evaluate(async () => void (globalThis.first = await flatrun.load("affine.tflite")));
  expect(binaries).toEqual([COMMON]);
  const both = await Promise.all([2, 3].map((threads) => page.evaluate(negate, { threads })));
  expect(both).toEqual([
    [2, -1, 2],
    [3, -1, 2],
  ]);
  const sums = await page.evaluate(async () => {
    const models = [globalThis.first, await flatrun.load("affine.tflite")];
    const results = await Promise.all(models.map((model) => model.run(Float32Array.of(1, 1, 1))));
    return results.map(([y]) => String(y.data));
  });
  expect(sums).toEqual(["11,12,13", "11,12,13"]);
  expect(binaries).toEqual([COMMON, COMPLETE]);
});

test.each([
  ["isolated", 2],
  ["strict", 2],
  ["plain", 1],
])("a model's worker on a page that is %s fetches it too", async (kind, threads) => {
  const [page, binaries] = await openWatchedPage(kind);
  await page.evaluate(async () => void (await flatrun.load("affine.tflite", { worker: true })));
  expect(binaries).toEqual([COMMON]);
  expect(await page.evaluate(negate, { worker: true, threads: 2 })).toEqual([threads, -1, 2]);
});

test("an operator that the caller supplies fetches nothing more", async () => {
  const [page, binaries] = await openWatchedPage();
  const result = await page.evaluate(async () => {
    const FlexNeg = () => ({ run: ([x]) => [x.data.map((value) => value * 10)] });
    const model = await flatrun.load("rare.tflite", { customOps: { FlexNeg } });
    return String((await model.run(Float32Array.of(1, 2)))[0].data);
  });
  expect([result, binaries]).toEqual(["10,20", [COMMON]]);
});

test("inspect calls only unknown operators unsupported", async () => {
  const [page] = await openWatchedPage();
  const unsupported = (name) => flatrun.inspect(name).then((found) => found.unsupported);
  expect(await page.evaluate(unsupported, "rare.tflite")).toEqual([]);
  expect(await page.evaluate(unsupported, "unknown.tflite")).toEqual(["Shout"]);
});

test.each([false, true])("a site may lack the common binaries (worker: %s)", async (worker) => {
  const [page, binaries] = await openWatchedPage();
  await page.route("**/*-common.wasm", (route) => route.fulfill({ status: 404 }));
  expect(await page.evaluate(negate, { worker, threads: 1 })).toEqual([1, -1, 2]);
  expect(binaries).toEqual([COMMON, COMPLETE]);
});

test("a complete binary that cannot be had spoils only the load that needs it", async () => {
  const [page] = await openWatchedPage();
  const isComplete = (url) => /flatrun-\w+\.wasm$/.test(url.pathname);
  await page.route(isComplete, (route) => route.fulfill({ status: 503 }));
  await expect(page.evaluate(negate, {})).rejects.toThrow(/flatrun-\w+\.wasm.*503/);
  expect(await page.evaluate(async () => (await flatrun.load("affine.tflite")).inputs.length)).toBe(
    1,
  );
  await page.unroute(isComplete);
  expect(await page.evaluate(negate, { threads: 1 })).toEqual([1, -1, 2]);
});
