// Has a language model answer the prompt, and times it.
import { element, find, showFigures } from "../common/dom.mjs";
import { formatBackend, formatCount, formatTime } from "../common/format.mjs";
import { announce } from "./status.mjs";

const MOST_TOKENS = 128;

/**
 * @param {import("flatrun").Source} source
 * @param {import("flatrun").LoadOptions & { signal: AbortSignal }} options
 */
export async function runLanguageTrial(source, options) {
  const { signal } = options;
  const content = find("textarea", "prompt").value;
  const { loadLanguageModel } = await import("flatrun/text");
  const loadStart = performance.now();
  const model = await loadLanguageModel(source, options);
  try {
    announce(signal, "Generating…");
    const answer = element("p", { className: "answer" });
    const remark = element("p");
    find("div", "result").append(element("blockquote", {}, content), answer, remark);

    const start = performance.now();
    let [tokens, firstAt] = [0, start];
    const settings = { maxTokens: MOST_TOKENS, temperature: 0, signal };
    for await (const { text } of model.generate([{ role: "user", content }], settings)) {
      signal.throwIfAborted();
      const now = performance.now();
      if (tokens++ === 0) firstAt = now;
      answer.append(text);
      showFigures(find("dl", "figures"), {
        "Tokens a second": tokens > 1 ? ((1000 * (tokens - 1)) / (now - firstAt)).toFixed(1) : "–",
        "First token": formatTime(firstAt - start),
        Load: formatTime(start - loadStart),
        Backend: formatBackend(model.backend),
        Threads: String(model.threads),
      });
    }
    announce(signal, "Done");
    const cut = tokens === MOST_TOKENS ? ", which is where the playground stops" : "";
    remark.append(`${formatCount(tokens, "token")}${cut}. Sampling is greedy.`);
  } finally {
    model.dispose();
  }
}
