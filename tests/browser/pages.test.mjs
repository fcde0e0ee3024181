/* global flatrun */
import { affine, neighbourSums, unary } from "../js/support/models.mjs";
import { startSite } from "./support/site.mjs";

const { openPage, otherOrigin } = await startSite({
  "affine.tflite": affine(),
  "sums.tflite": neighbourSums(128),
  "custom.tflite": unary("Shout", { dtype: "string", shape: [-1] }),
});

/** In the page: the threads it got, and the share of its outputs that are right. */
async function runSums(threads) {
  const model = await flatrun.load("sums.tflite", { threads });
  const x = Float32Array.from({ length: 128 * 999 }, (_, i) => i);
  const [y] = structuredClone(await model.run(x));
  const right = y.data.filter((sum, i) => sum === 2 * i + (i % 128 === 127 ? -127 : 1));
  return [model.threads, right.length / x.length];
}

describe.each(["flatrun.min.js", "flatrun.mjs"])("%s", (script) => {
  test.each([
    ["an isolated page", "isolated", "./", 3],
    ["a page that is not isolated", "plain", "./", 1],
    ["a page that forbids eval and blobs", "strict", "./", 3],
    ["a page that forbids workers", "workerless", "./", 1],
    ["an isolated page, from files with no isolation headers", "isolated", "/plain/", 3],
    ["an isolated page, from another origin", "isolated", `${otherOrigin}/cdn/`, 3],
    ["a page that is not isolated, from another origin", "plain", `${otherOrigin}/cdn/`, 1],
  ])("runs in %s", async (_, kind, folder, threads) => {
    const page = await openPage(kind, folder + script);
    expect(await page.evaluate(runSums, 3)).toEqual([threads, 1]);
  });
});

test("one thread takes one binary and no worker", async () => {
  const page = await openPage("isolated", "./flatrun.min.js");
  const requested = [];
  page.on("request", (request) => requested.push(request.url().split("/").at(-1)));
  expect(await page.evaluate(runSums, 1)).toEqual([1, 1]);
  expect(requested.sort()).toEqual([
    expect.stringMatching(/^flatrun-\w+-common\.wasm$/),
    "sums.tflite",
  ]);
  expect(page.workers()).toEqual([]);
});

test("a binary that is served under the wrong type still loads", async () => {
  const page = await openPage("plain", "./flatrun.min.js");
  await page.evaluate(() => flatrun.configure({ locate: (name) => `/untyped/${name}` }));
  expect(await page.evaluate(runSums, 1)).toEqual([1, 1]);
});

test("workers end with the last model", async () => {
  const page = await openPage("isolated", "./flatrun.min.js");
  const closed = page
    .waitForEvent("worker")
    .then((worker) => new Promise((done) => worker.on("close", done)));
  await page.evaluate(async () => (await flatrun.load("affine.tflite", { threads: 2 })).dispose());
  await closed;
  expect(await page.evaluate(runSums, 2)).toEqual([2, 1]);
});

test("strings and custom ops work where shared memory is hidden", async () => {
  const page = await openPage("plain", "./flatrun.min.js");
  const shouted = await page.evaluate(async () => {
    const Shout = () => ({ run: ([x]) => [x.data.map((text) => text.toUpperCase())] });
    const model = await flatrun.load(await fetch("custom.tflite"), { customOps: { Shout } });
    return (await model.run([["é", "ab"]]))[0].data;
  });
  expect(shouted).toEqual(["É", "AB"]);
});

test("each failure names its cause, and the page goes on", async () => {
  const page = await openPage("isolated", "./flatrun.min.js");
  const outcomes = await page.evaluate(async () => {
    const bytes = await (await fetch("affine.tflite")).arrayBuffer();
    const outcomes = [];
    const attempt = (promise) =>
      promise.then(
        ([y]) => outcomes.push(String(y.data)),
        (error) =>
          outcomes.push(error instanceof flatrun.FlatrunError && `${error.code}: ${error.message}`),
      );
    flatrun.configure({ locate: (name) => `nowhere/${name}` });
    await attempt(flatrun.load(bytes));
    flatrun.configure({ locate: (name) => name });
    for (const source of [
      new File([], "mine.tflite"),
      bytes.slice(0, 200),
      "./",
      "missing",
      "custom.tflite",
    ]) {
      await attempt(flatrun.load(source));
    }
    const model = await flatrun.load(bytes);
    for (const input of [new Float32Array(4), new Uint8Array(3), new Float32Array(3)])
      await attempt(model.run(input));
    model.dispose();
    await attempt(model.run(new Float32Array(3)));
    return outcomes;
  });
  expect(outcomes).toEqual(
    [
      /^fetch: .*\.wasm.*configure.*404/,
      /^invalid_model: .*"mine\.tflite".*empty/,
      /^invalid_model: .*(cut|damaged)/,
      /^invalid_model: .*HTML/,
      /^fetch: .*"missing".*404/,
      /^unsupported: .*Shout/,
      /^invalid_input: .*4 values/,
      /^invalid_input: .*Uint8Array/,
      /^10,10,10$/,
      /^disposed: /,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});
