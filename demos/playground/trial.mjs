// Loads, runs, profiles and compares a model, and shows each finding as it comes.
import { compare, load } from "flatrun";
import { element, find, showFigures } from "../common/dom.mjs";
import { formatBackend, formatTime } from "../common/format.mjs";
import { agreementPanel, causeOfDifference, differencesOf } from "./agreement.mjs";
import { makeInputs } from "./inputs/feeds.mjs";
import { readOutputs } from "./readings/read.mjs";
import { announce } from "./status.mjs";
import { timeline } from "./timeline.mjs";
import { typicalProfile, typicalRunMs } from "./timing.mjs";
import { resultPanel } from "./views/result.mjs";
import { outputPanel } from "./views/values.mjs";

/** @typedef {import("flatrun").Model} Model */
/** @typedef {import("flatrun").LoadOptions & { signal: AbortSignal }} Options */

/** The reference backend is tens of times slower, so past this it runs only when asked. */
const LONGEST_COMPARED_RUN_MS = 200;

/**
 * Gives `use` a model, which is freed afterwards, or as soon as the trial is aborted.
 * @template T
 * @param {import("flatrun").Source} source
 * @param {Options} options
 * @param {(model: Model) => Promise<T>} use
 */
async function withModel(source, options, use) {
  const model = await load(source, options);
  options.signal.addEventListener("abort", () => model.dispose());
  try {
    options.signal.throwIfAborted();
    return await use(model);
  } finally {
    model.dispose();
  }
}

/**
 * Resolves once the user has asked for the comparison.
 * @param {string} backend
 */
async function askToCompare(backend) {
  const button = element("button", {}, `Compare with ${backend}`);
  const warning = element("p", {}, "For a model of this size, that may take minutes.");
  find("div", "agreement").append(element("div", {}, button), warning);
  await new Promise((resolve) => (button.onclick = resolve));
  find("div", "agreement").replaceChildren();
}

/**
 * @param {import("flatrun").Source} source
 * @param {import("./setup.mjs").Setup} setup
 * @param {Options} choices
 */
export async function runTrial(source, setup, choices) {
  const { signal } = choices;
  const { feeds, signature } = setup;
  /** @type {Options} */
  const options = {
    ...choices,
    resize: "any",
    ...(setup.isLanguageModel && { carry: "matching" }),
  };
  const runnerOf = (/** @type {Model} */ model) =>
    typeof signature === "string" ? model.signatures[signature] : model;

  const loadStart = performance.now();
  const first = await withModel(source, options, async (model) => {
    const loadMs = performance.now() - loadStart;
    const runner = runnerOf(model);
    const fed = await makeInputs(feeds, setup);
    const inputs = fed.map(({ tensor }) => tensor);
    announce(signal, "Running…");
    const outputs = await runner.run(inputs);

    announce(signal, "Timing…");
    const read = (/** @type {import("flatrun").Tensor[]} */ tensors) =>
      readOutputs(tensors, runner.outputs, inputs, setup);
    find("div", "result").append(...resultPanel(read(outputs), setup, fed));
    find("div", "outputs").append(...outputs.map((it, i) => outputPanel(it, runner.outputs[i])));
    const profile = await typicalProfile(() => runner.profile(inputs));
    const runMs = await typicalRunMs(() => runner.run(inputs));

    signal.throwIfAborted();
    const { backend } = model;
    showFigures(find("dl", "figures"), {
      "One run": formatTime(runMs),
      Load: formatTime(loadMs),
      Backend: formatBackend(backend),
      Threads: String(model.threads),
    });
    find("div", "timeline").append(...timeline(profile));
    // `compare` runs the first subgraph, whose inputs may be in another order than a signature's.
    const mainInputs =
      runner.subgraph === 0 &&
      model.inputs.map(({ index }) => inputs[runner.inputs.findIndex((it) => it.index === index)]);
    return { backend, runMs, inputs, mainInputs, outputs, infos: runner.outputs, read };
  });

  const other = first.backend === "reference" ? "cpu" : "reference";
  /** @type {Options} */
  const otherOptions = { ...options, backend: other };
  if (other === "reference" && first.runMs > LONGEST_COMPARED_RUN_MS) {
    announce(signal, "Done");
    await askToCompare(formatBackend(other));
  }
  announce(signal, "Comparing backends…");
  const others = await withModel(source, otherOptions, (it) => runnerOf(it).run(first.inputs));
  signal.throwIfAborted();
  const differences = differencesOf(first.outputs, others, first.infos);
  const sides = [
    { backend: formatBackend(first.backend), answer: first.read(first.outputs).answer },
    { backend: formatBackend(other), answer: first.read(others).answer },
  ];
  find("div", "agreement").append(...agreementPanel(differences, sides));

  const differs = differences.some(({ agrees }) => !agrees);
  if (differs && feeds.some(({ source }) => source === "random")) {
    const caveat = "Random inputs can make far more of rounding than real ones do.";
    find("div", "agreement").append(element("p", {}, caveat));
  }
  if (differs && first.mainInputs) {
    const cause = await causeOfDifference((tolerance) =>
      compare(source, first.mainInputs || [], options, otherOptions, tolerance),
    );
    signal.throwIfAborted();
    find("div", "agreement").append(cause);
  }
  announce(signal, "Done");
}
