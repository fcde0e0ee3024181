// flatrun/text in a page.
/* global flatrun */
import { askedIds, bundle } from "../text/support/bundles.mjs";
import { expectedAnswer } from "../text/support/graphs.mjs";
import { startSite } from "./support/site.mjs";

/** For a page, and for a worker of its own. */
async function answerOf({ loadLanguageModel }, options) {
  const model = await loadLanguageModel("tiny.litertlm", options);
  const tokens = [];
  const talk = [{ role: "user", content: "<|end|>é" }];
  for await (const { token } of model.generate(talk, { maxTokens: 8 })) tokens.push(token);
  return { threads: model.threads, tokens };
}

const file = bundle();
const tokens = expectedAnswer(askedIds("<|end|>é"), 8);
const { openPage } = await startSite({
  "tiny.litertlm": file,
  "own-worker.mjs": `import * as text from "./flatrun.text.mjs";
    (${answerOf})(text, { threads: 2 }).then(postMessage, (error) => postMessage(String(error)));`,
});

test.each([
  ["a page that forbids eval and blobs", "strict", "./flatrun.text.mjs", false, 2],
  ["a worker of such a page", "strict", "./flatrun.text.mjs", true, 2],
  ["a worker of a plain page", "plain", "./flatrun.text.mjs", true, 1],
  ["a page, from embedded files", "isolated", "./flatrun.text.inline.mjs", false, 2],
])("a language model talks in %s", async (_, kind, script, worker, threads) => {
  const page = await openPage(kind, script);
  const outcome = await page.evaluate(`(${answerOf})(flatrun, { worker: ${worker}, threads: 2 })`);
  expect(outcome).toEqual({ threads, tokens });
});

test("it talks in a worker of the page's own", async () => {
  const page = await openPage("strict", "./flatrun.mjs");
  const outcome = await page.evaluate(
    () =>
      new Promise((resolve) => {
        new Worker("own-worker.mjs", { type: "module" }).onmessage = ({ data }) => resolve(data);
      }),
  );
  expect(outcome).toEqual({ threads: 2, tokens });
});

test.each(["./flatrun.mjs", "./flatrun.min.js"])(
  "%s opens a bundle, and fetches nothing of flatrun/text",
  async (script) => {
    const page = await openPage("isolated", script);
    const scripts = await page.evaluate(async () => {
      await flatrun.load("tiny.litertlm");
      const urls = performance.getEntriesByType("resource").map(({ name }) => name);
      return Promise.all(
        urls.filter((url) => /\.m?js\b/.test(url)).map(async (url) => (await fetch(url)).text()),
      );
    });
    expect(scripts.join()).toContain("LITERTLM");
    expect(scripts.join()).not.toMatch(/added_tokens|add_generation_prompt/);
  },
);

test("with cache: true the whole bundle is kept by the end of the load", async () => {
  const page = await openPage("isolated", "./flatrun.text.mjs");
  const size = await page.evaluate(async () => {
    const { put } = Cache.prototype;
    Cache.prototype.put = async function (...args) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      return put.apply(this, args);
    };
    await flatrun.loadLanguageModel("tiny.litertlm", { cache: true });
    return (await (await caches.match("tiny.litertlm"))?.blob())?.size;
  });
  expect(size).toBe(file.length);
});
