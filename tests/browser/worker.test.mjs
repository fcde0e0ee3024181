/* global flatrun */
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

test.each([
  ["keeps state with shared memory", "isolated", [2, 2, 1]],
  ["resets state without it", "plain", [1, 1, 1]],
])("the page stays responsive, and stopping a run %s", async (_, kind, counts) => {
  const page = await openPage(kind, "./flatrun.min.js");
  const result = await page.evaluate(async () => {
    const count = async (model) => (await model.run([[false]]))[0].data[0];
    const model = await flatrun.load("loop.tflite", { worker: true, threads: 1 });
    const fork = await model.fork();
    await Promise.all([count(model), count(fork)]);
    // Only a page that is not blocked can fire this signal.
    const spinning = model.run([[true]], { signal: AbortSignal.timeout(100) });
    const waiting = [count(model), count(fork), model.fork().then(count)];
    return [await spinning.catch(({ code }) => code), ...(await Promise.all(waiting))];
  });
  expect(result).toEqual(["aborted", ...counts]);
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
