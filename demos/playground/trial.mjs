// Loads, runs, profiles and compares a model, and shows each finding as it comes.
import { compare, load } from "flatrun";
import { find, showFigures } from "../common/dom.mjs";
import { formatBackend, formatTime } from "../common/format.mjs";
import { agreement } from "./agreement.mjs";
import { outputFigure } from "./result.mjs";
import { timeline } from "./timeline.mjs";
import { typicalProfile, typicalRunMs } from "./timing.mjs";

/**
 * @param {import("flatrun").Source} source
 * @param {import("flatrun").LoadOptions & { signal: AbortSignal }} choices
 * @param {() => Promise<import("flatrun").Input[]>} makeInputs
 */
export async function runTrial(source, choices, makeInputs) {
  const { signal } = choices;
  // In a worker, a slow model neither freezes the page nor outlasts the next choice.
  const options = { ...choices, worker: true };
  const announce = (/** @type {string} */ step) => {
    signal.throwIfAborted();
    find("p", "status").textContent = step;
  };

  announce("Loading…");
  const start = performance.now();
  const model = await load(source, options);
  const loadMs = performance.now() - start;
  signal.addEventListener("abort", () => model.dispose());
  try {
    const inputs = await makeInputs();
    announce("Running…");
    const outputs = await model.run(inputs);
    const profile = await typicalProfile(() => model.profile(inputs));
    const runMs = await typicalRunMs(() => model.run(inputs));

    announce("Comparing backends…");
    showFigures(find("dl", "figures"), {
      "One run": formatTime(runMs),
      Load: formatTime(loadMs),
      Backend: formatBackend(model.backend),
      Threads: String(model.threads),
    });
    find("div", "result").append(...outputs.map((it, i) => outputFigure(it, model.outputs[i])));
    find("div", "timeline").append(...timeline(profile));

    const other = model.backend === "reference" ? "cpu" : "reference";
    const comparison = await compare(source, inputs, options, { ...options, backend: other });
    announce("Done");
    const pair = `${formatBackend(model.backend)} and ${formatBackend(other)}`;
    find("div", "agreement").append(...agreement(comparison, pair));
  } finally {
    model.dispose();
  }
}
