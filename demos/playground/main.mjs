// The playground's events. Any change to the setup starts a new trial.
import { find, showError } from "../common/dom.mjs";
import { showControls, showFiles } from "./controls.mjs";
import { metadataNotes, operatorChips, tensorTables } from "./description.mjs";
import { runLanguageTrial } from "./language-trial.mjs";
import { GENERATE, kindOfFile, Setup } from "./setup.mjs";
import { runTrial } from "./trial.mjs";

const controls = find("form", "controls");
const setup = new Setup();
let trial = new AbortController();
/** Changes take turns, so that a large file does not overtake a later choice. */
let changes = Promise.resolve();
/** @type {string[]} Why changes were refused, since the last trial began. */
let refusals = [];

/** @param {string[]} problems */
function showProblems(problems) {
  showError(problems.length > 0 && new Error(problems.join("\n")));
  if (problems.length > 0) find("p", "error").scrollIntoView({ block: "nearest" });
}

/** @param {AbortSignal} signal */
async function tryModel(signal) {
  const problems = refusals;
  refusals = [];
  showProblems(problems);
  showFiles(setup);
  const { model } = setup;
  find("h2", "name").textContent = model?.name ?? "";
  find("p", "status").textContent = model ? "Loading…" : "Failed";
  if (!model) return;
  find("div", "tensors").append(...metadataNotes(model.inspection), ...tensorTables(setup.graph));
  find("div", "operators").append(...operatorChips(model.inspection));

  // In a worker, a slow model neither freezes the page nor outlasts the next choice.
  const options = { backend: controls.backend.value, worker: true, signal };
  try {
    if (setup.signature === GENERATE) await runLanguageTrial(model.source, options);
    else await runTrial(model.source, setup, { ...options, entry: model.entry });
  } catch (error) {
    if (signal.aborted) return;
    find("p", "status").textContent = "Failed";
    showProblems([...problems, /** @type {Error} */ (error).message]);
  }
}

/** @param {() => unknown} [change] Alters the setup in a way that the controls must follow. */
function restart(change) {
  trial.abort();
  const { signal } = (trial = new AbortController());
  for (const panel of document.querySelectorAll("#figures, .panels .card > div")) {
    panel.replaceChildren();
  }
  find("p", "status").textContent = "Reading…";
  changes = changes.then(async () => {
    try {
      await change?.();
    } catch (error) {
      refusals.push(/** @type {Error} */ (error).message);
    }
    if (change) showControls(setup);
    if (!signal.aborted) tryModel(signal);
  });
}

/** @param {Iterable<File>} files */
function addFiles(files) {
  // A model comes first, since the files beside it are meant for it.
  const isData = (/** @type {File} */ file) => Number(kindOfFile(file) !== "model");
  for (const file of [...files].sort((a, b) => isData(a) - isData(b))) {
    restart(() =>
      setup.addFile(file).catch(({ message }) => {
        throw new Error(message.includes(file.name) ? message : `${file.name}: ${message}`);
      }),
    );
  }
}

function chooseSample() {
  const { value, dataset } = find("select", "sample").selectedOptions[0];
  restart(async () => {
    await setup.chooseModel(`../models/${value}`, value);
    await setup.chooseSamplePicture(dataset.picture ?? "../sample.png");
    if (dataset.range) Object.assign(setup.feeds[0], { range: dataset.range });
  });
}

controls.addEventListener("change", (event) => {
  const target = /** @type {HTMLInputElement & HTMLSelectElement} */ (event.target);
  const { model, signatures } = setup;
  const { id, value, selectedIndex } = target;
  if (target.files) {
    addFiles(target.files);
    // Else the same file could not be chosen again.
    target.value = "";
  } else if (id === "sample") chooseSample();
  else if (id === "entry")
    restart(() => model && setup.chooseModel(model.source, model.name, value));
  else if (id === "signature") restart(() => setup.chooseSignature(signatures[selectedIndex]));
  else if (id !== "prompt") restart();
});
controls.addEventListener("submit", (event) => event.preventDefault());
find("button", "generate").onclick = () => restart();
find("button", "remove-labels").onclick = () => restart(() => (setup.labels = undefined));

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  addFiles(event.dataTransfer?.files ?? []);
});

chooseSample();
