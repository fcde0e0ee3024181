import { saved } from "../js/support/scripts.mjs";
import { askedIds, bundle, graphSection, litertlm, TEMPLATE } from "../text/support/bundles.mjs";
import { decoder, expectedAnswer, reciting } from "../text/support/graphs.mjs";
import { bytesOf, END, tokenizerJson } from "../text/support/tokenizer.mjs";
import { flatrun, flatrunFed, flatrunJson } from "./support/command.mjs";

const graph = decoder();
const model = saved("tiny.litertlm", bundle({ graph }));
const bare = saved("tiny.tflite", graph);
const textOf = (ids) => String.fromCharCode(...ids);

test("answers one message, after a system message", async () => {
  const prompt = [...askedIds("Be").with(1, 115).slice(0, -2), ...askedIds("Hi")];
  const result = await flatrun("chat", model, "Hi", "--system=Be", "--max-tokens=5");
  expect(result).toEqual({
    status: 0,
    stdout: `${textOf(expectedAnswer(prompt, 5))}\n`,
    stderr: "",
  });
});

test("answers each line of its input, and remembers the talk until /new", async () => {
  const first = expectedAnswer(askedIds("Hi"), 3);
  const second = expectedAnswer([...askedIds("Hi"), ...first, END, ...askedIds("So")], 3);
  const { stdout } = await flatrunFed(
    "Hi\r\n\nSo\n/new\nHi",
    "chat",
    model,
    "--max-tokens=3",
    "--json",
  );
  const speeds = { firstTokenMs: expect.any(Number), tokensPerSecond: expect.any(Number) };
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([first, second, first].map((tokens) => ({ text: textOf(tokens), tokens, ...speeds })));
});

test("takes a bare graph with its tokenizer and template, and says when the context is full", async () => {
  const files = [
    "--tokenizer",
    saved("t.json", tokenizerJson()),
    "--chat-template",
    saved("t.jinja", TEMPLATE),
  ];
  const { stdout, stderr } = await flatrun("chat", bare, "Hi", ...files, "--context-length=11");
  expect(stdout).toBe(`${textOf(expectedAnswer(askedIds("Hi"), 4))}\n`);
  expect(stderr).toMatch(/context of 11 tokens is full/);
});

test("an answer keeps its lines, cannot drive the terminal, and ends at --stop", async () => {
  const graph = reciting(bytesOf("a\n\t\x1b[2J\r!?"), askedIds("Hi").length);
  const args = [saved("rude.litertlm", bundle({ graph })), "Hi", "--stop=?", "--stop=!"];
  expect((await flatrun("chat", ...args)).stdout).toBe("a\n\t\\u001b[2J\\u000d\n");
});

test.each([
  [[bare, "Hi"], 2, /needs --tokenizer/],
  [[model, "Hi", "--top-p=2"], 2, /--top-p must be a number from 0 to 1/],
  [["missing.litertlm", "Hi"], 3, /missing\.litertlm/],
  [[model, "x".repeat(64)], 5, /leaves no room/],
])("chat %j exits with %i", async (args, status, message) => {
  expect((await flatrunJson(["chat", ...args], status)).error.message).toMatch(message);
});

test("inspect lists a bundle's graphs, or says why it has none", async () => {
  expect((await flatrunJson(["inspect", model])).entries).toEqual(["prefill_decode"]);
  const { stdout } = await flatrun("inspect", model, "--entry=prefill_decode");
  expect(stdout).toContain("Signature decode");
  const forGpu = saved("web.litertlm", litertlm([graphSection("artisan_text_decoder", graph)]));
  expect((await flatrunJson(["inspect", forGpu], 4)).error.message).toMatch(/no ordinary/);
});
