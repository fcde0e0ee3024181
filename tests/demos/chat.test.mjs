import { saved } from "../js/support/scripts.mjs";
import { askedIds, bundle } from "../text/support/bundles.mjs";
import { decoder, expectedAnswer, reciting } from "../text/support/graphs.mjs";
import { bytesOf, END } from "../text/support/tokenizer.mjs";
import { PHONE, scrollsSideways, startDemos } from "./support/site.mjs";

const openDemo = await startDemos();

async function say(page, text) {
  await page.getByLabel("Message").fill(text);
  await page.getByLabel("Message").press("Enter");
}

async function chatWith(graph) {
  const page = await openDemo("/chat/", PHONE);
  await page.setInputFiles("#file", saved("tiny.litertlm", bundle({ graph })));
  return page;
}

test("answers in a worker, as text, with its speed, and goes on with the talk", async () => {
  const answer = "<b>é</b>";
  const page = await chatWith(reciting([...bytesOf(answer), END], askedIds("<i>Hi").length));
  await say(page, "<i>Hi");
  await page.getByText(/^9 tokens · [\d.,]+ tokens a second$/).waitFor();
  expect(await page.locator(".user, .assistant span").allTextContents()).toEqual(["<i>Hi", answer]);
  expect(page.workers().map((worker) => worker.url())).toContainEqual(
    expect.stringContaining("flatrun-worker"),
  );
  expect(await scrollsSideways(page)).toBe(false);

  // It would fit in the 64 tokens by itself.
  await page.getByRole("button", { name: "Send" }).waitFor();
  await say(page, "x".repeat(50));
  await page.getByText(/leaves no room .* start a new chat/).waitFor();
  expect(await page.inputValue("#message")).toBe("x".repeat(50));
  await page.getByRole("button", { name: "New chat" }).click();
  await page.getByRole("button", { name: "Send" }).click();
  await page.getByText("0 tokens").waitFor();
  expect(await page.locator(".user").allTextContents()).toEqual(["x".repeat(50)]);
});

test("an answer streams, and can be stopped", async () => {
  const page = await chatWith(decoder({ cacheLength: 100_000 }));
  await say(page, "Hi");
  await page.getByText(/^\d\d+ tokens/).waitFor();
  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByText(/· stopped$/).waitFor();
  const start = String.fromCharCode(...expectedAnswer(askedIds("Hi"), 10));
  expect(await page.textContent(".assistant span")).toMatch(new RegExp(`^${start}`));
  expect(await page.textContent("#error")).toBe("");
  await page.getByRole("button", { name: "Send" }).waitFor();
});

test("a download shows its progress and can be cancelled, and a wrong file is explained", async () => {
  const page = await openDemo("/chat/", PHONE);
  await page.evaluate(() => {
    const fetchForReal = fetch;
    const start = (stream) => stream.enqueue(new Uint8Array(100));
    const stalled = new Response(new ReadableStream({ start }), {
      headers: { "content-length": 400 },
    });
    globalThis.fetch = (url, options) =>
      url === "/slow.litertlm" ? stalled : fetchForReal(url, options);
  });
  const load = async (address) => {
    await page.fill("#address", address);
    await page.getByRole("button", { name: "Load" }).click();
  };
  await load("/slow.litertlm");
  await page.locator('progress[value="0.25"]').waitFor();
  await page.getByRole("button", { name: "Cancel" }).click();
  await load("/sample.png");
  await page.getByText(/not a \.litertlm, \.task or \.tflite file, but a picture/).waitFor();
  expect(await page.locator("#composer").isHidden()).toBe(true);
});
