/* global flatrun, count, inWorker */
import { counterWithLoop, neighbourSums, unary } from "../js/support/models.mjs";
import { startSite } from "./support/site.mjs";

const { openPage, otherOrigin } = await startSite({
  "sums.tflite": neighbourSums(128),
  "loop.tflite": counterWithLoop(),
  "custom.tflite": unary("Same", { shape: [1] }),
});

test.each([
  ["an isolated page", "isolated", "./flatrun.mjs", 2],
  ["a page that forbids eval and blobs", "strict", "./flatrun.min.js", 2],
  ["an isolated page, from another origin", "isolated", `${otherOrigin}/cdn/flatrun.min.js`, 2],
  ["a plain page, from another origin", "plain", `${otherOrigin}/cdn/flatrun.mjs`, 1],
  ["an isolated page, from embedded files", "isolated", "./flatrun.inline.mjs", 2],
])("a model runs in a worker in %s", async (_, kind, script, threads) => {
  const page = await openPage(kind, script);
  const result = await page.evaluate(async () => {
    const model = await flatrun.load("sums.tflite", { worker: true, threads: 2 });
    const [y] = await model.run(new Float32Array(128 * 999).fill(4));
    return [model.threads, ...new Set(y.data)];
  });
  expect(result).toEqual([threads, 8]);
});

/** A plain or isolated page, with `count(model)` for a run's first value or its error's code. */
async function countingPage(kind) {
  const page = await openPage(kind, "./flatrun.min.js");
  await page.evaluate(() => {
    globalThis.inWorker = (file, options) =>
      flatrun.load(file, { worker: true, threads: 1, ...options });
    globalThis.count = (model, loops = false, signal = undefined) =>
      model.run([[loops]], { signal }).then(
        ([y]) => y.data[0],
        ({ code }) => code,
      );
  });
  return page;
}

const LOST = "state_lost";

test.each([
  ["an isolated", "aborted", [2, 2, 3]],
  ["an isolated", "disposed", ["disposed", 2, 3]],
  ["a plain", "aborted", [LOST, LOST, LOST]],
  ["a plain", "disposed", ["disposed", LOST, LOST]],
])("on %s page, an endless run that is %s resets no fork unseen", async (kind, how, counts) => {
  const page = await countingPage(kind.split(" ")[1]);
  const result = await page.evaluate(async (how) => {
    const model = await inWorker("loop.tflite");
    const [fork, unused] = [await model.fork(), await model.fork()];
    await Promise.all([count(model), count(fork)]);
    // Only a page that is not blocked can fire these.
    if (how === "disposed") setTimeout(() => model.dispose(), 100);
    const spinning = count(model, true, how === "aborted" ? AbortSignal.timeout(100) : undefined);
    const after = await Promise.all([spinning, count(model), count(fork), count(fork)]);
    await fork.reset();
    return [after, [await count(fork), await count(unused), await count(await fork.fork())]];
  }, how);
  expect(result).toEqual([
    [how, ...counts],
    [1, 1, 1],
  ]);
});

test("on a plain page, forks keep their state when a short run is stopped", async () => {
  const page = await countingPage("plain");
  const result = await page.evaluate(async () => {
    const model = await inWorker("loop.tflite");
    const [aborted, disposed] = [await model.fork(), await model.fork()];
    for (const it of [model, aborted, disposed]) await count(it);
    const stopping = new AbortController();
    const first = count(aborted, false, stopping.signal);
    stopping.abort();
    const seen = [await first, await count(aborted), await count(model)];
    const second = count(disposed);
    disposed.dispose();
    return [...seen, await second, await count(model)];
  });
  expect(result).toEqual(["aborted", LOST, 2, "disposed", 3]);
});

test.each([
  ["without state goes on", "", 0],
  ["whose custom operator has state says that it is lost", "reset() {}", LOST],
])("on a plain page, after a run is aborted, a model %s", async (_, reset, after) => {
  const page = await countingPage("plain");
  const result = await page.evaluate(async (reset) => {
    const code = `export default { Same: () => ({ run([x]) { while (x.data[0]); return [x]; }, ${reset} }) }`;
    const customOps = new URL(`data:text/javascript,${code}`);
    const model = await inWorker("custom.tflite", { customOps });
    const spin = () => count(model, 1, AbortSignal.timeout(100));
    return [await count(model, 0), await spin(), await count(model, 0)];
  }, reset);
  expect(result).toEqual([0, "aborted", after]);
});

test("custom operators come by URL, and the worker ends with its model", async () => {
  const page = await openPage("plain", "./flatrun.min.js");
  const closed = page
    .waitForEvent("worker")
    .then((worker) => new Promise((done) => worker.on("close", done)));
  const value = await page.evaluate(async () => {
    const code = "export default { Same: () => ({ run: (inputs) => inputs }) }";
    const customOps = new URL(`data:text/javascript,${code}`);
    const model = await flatrun.load("custom.tflite", { worker: true, customOps });
    const [y] = await model.run([[7]]);
    model.dispose();
    return y.data[0];
  });
  expect(value).toBe(7);
  await closed;
});

test("a page that forbids workers is told so", async () => {
  const page = await openPage("workerless", "./flatrun.min.js");
  const failure = await page.evaluate(() =>
    flatrun.load("sums.tflite", { worker: true }).catch(({ code, message }) => [code, message]),
  );
  expect(failure).toEqual(["backend", expect.stringMatching(/worker\.js did not start.*allow/)]);
});
