// The playground's controls. Any change to them starts a new trial.
import { inspect } from "flatrun";
import { find, showError } from "../common/dom.mjs";
import { operatorChips, tensorTables } from "./description.mjs";
import { makeInputs, needsRange, takesPicture } from "./inputs.mjs";
import { runTrial } from "./trial.mjs";

const controls = find("form", "controls");
const samples = find("select", "sample");
const entries = find("select", "entry");
const picture = find("img", "picture");

/** @type {File | undefined} The user's own model. Without one, the chosen sample is run. */
let file;
let trial = new AbortController();

/**
 * Of a bundle, it describes the chosen model, and offers the others.
 * @param {import("flatrun").Source} source
 * @param {AbortSignal} signal
 */
async function describe(source, signal) {
  let inspection = await inspect(source, { entry: entries.value || undefined, signal });
  if (!entries.value && inspection.entries.length > 0) {
    entries.append(...inspection.entries.map((name) => new Option(name, name)));
    find("label", "entry-field").hidden = false;
    inspection = await inspect(source, { entry: entries.value, signal });
  }
  find("div", "tensors").append(...tensorTables(inspection));
  find("div", "operators").append(...operatorChips(inspection));
  return inspection;
}

function refusePicture() {
  throw new Error("This browser cannot read that picture. Try a JPEG or a PNG.");
}

/** @param {AbortSignal} signal */
async function tryChoices(signal) {
  const source = file ?? `../models/${samples.value}`;
  const { inputs } = await describe(source, signal);

  const { feed, range, backend } = controls;
  const canTakePicture = takesPicture(inputs[0]);
  const usesPicture = canTakePicture && feed.value === "picture";
  find("fieldset", "feeds").hidden = !canTakePicture;
  find("p", "no-picture").hidden = canTakePicture;
  find("label", "picture-field").hidden = !usesPicture;
  find("label", "range-field").hidden = !(usesPicture && needsRange(inputs[0]));

  if (usesPicture) await picture.decode().catch(refusePicture);

  await runTrial(
    source,
    { backend: backend.value, entry: entries.value || undefined, signal },
    () => makeInputs(inputs, usesPicture ? picture : undefined, range.value.split(",").map(Number)),
  );
}

function restart() {
  trial.abort();
  const { signal } = (trial = new AbortController());
  for (const panel of document.querySelectorAll("#figures, .panels div[id]")) {
    panel.replaceChildren();
  }
  find("h2", "name").textContent = file?.name ?? samples.value;
  find("p", "status").textContent = "Reading…";
  showError();
  tryChoices(signal).catch((error) => {
    if (signal.aborted) return;
    find("p", "status").textContent = "Failed";
    showError(error);
    find("p", "error").scrollIntoView({ block: "nearest" });
  });
}

/** @param {File} [chosen] */
function chooseModel(chosen) {
  file = chosen;
  if (chosen) samples.value = "";
  controls.range.value = samples.selectedOptions[0].dataset.range ?? "0,1";
  entries.replaceChildren();
  find("label", "entry-field").hidden = true;
}

/** @param {File} chosen */
function chooseFile(chosen) {
  if (!chosen.type.startsWith("image/")) return chooseModel(chosen);
  URL.revokeObjectURL(picture.src);
  picture.src = URL.createObjectURL(chosen);
  controls.feed.value = "picture";
}

controls.addEventListener("change", (event) => {
  const target = /** @type {HTMLInputElement | HTMLSelectElement} */ (event.target);
  if (target === samples) chooseModel();
  if (target instanceof HTMLInputElement && target.files) {
    for (const chosen of target.files) chooseFile(chosen);
    // Else the same file could not be chosen again.
    target.value = "";
  }
  restart();
});

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  for (const dropped of event.dataTransfer?.files ?? []) chooseFile(dropped);
  restart();
});

restart();
