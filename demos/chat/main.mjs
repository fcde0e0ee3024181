import { loadLanguageModel } from "flatrun/text";
import { find, showError } from "../common/dom.mjs";
import { formatBackend, formatCount, formatNumber } from "../common/format.mjs";
import { Talk } from "./talk.mjs";

const [choice, composer] = [find("form", "choice"), find("form", "composer")];
const [send, stop] = [find("button", "send"), find("button", "stop")];
const [forget, close] = [find("button", "forget"), find("button", "close")];
const [file, address] = [find("input", "file"), find("input", "address")];
const [message, progress] = [find("textarea", "message"), find("progress", "progress")];
const status = find("p", "status");

/** @type {import("flatrun/text").LanguageModel | undefined} */
let model;
/** @type {Talk} */
let talk;
/** Of the load or the answer that is under way. */
let work = new AbortController();

/** @param {"choosing" | "loading" | "ready" | "answering"} state */
function show(state) {
  choice.hidden = state !== "choosing";
  find("section", "chosen").hidden = state === "choosing";
  progress.hidden = state !== "loading";
  composer.hidden = forget.hidden = !model;
  send.hidden = forget.disabled = state === "answering";
  stop.hidden = state !== "answering";
  close.textContent = state === "loading" ? "Cancel" : "Close";
}

function closeModel() {
  work.abort();
  model?.dispose();
  model = undefined;
  file.value = "";
  showError();
  show("choosing");
}

/**
 * @param {number} loaded
 * @param {number | undefined} total
 */
function showProgress(loaded, total) {
  const megabytes = (/** @type {number} */ bytes) => formatNumber(Math.round(bytes / 1e6));
  if (total && loaded < total) progress.value = loaded / total;
  else progress.removeAttribute("value");
  const amount = total ? `${megabytes(loaded)} of ${megabytes(total)}` : megabytes(loaded);
  status.textContent = loaded === total ? "Preparing…" : `Loading ${amount} MB`;
}

/** @param {File | string} source */
async function openModel(source) {
  closeModel();
  const { signal } = (work = new AbortController());
  find("h2", "name").textContent =
    typeof source === "string" ? source.replace(/\?.*/, "").replace(/.*\//, "") : source.name;
  showProgress(0, undefined);
  show("loading");
  try {
    model = await loadLanguageModel(source, { worker: true, signal, onProgress: showProgress });
  } catch (error) {
    if (signal.aborted) return;
    closeModel();
    return showError(error);
  }
  const { backend, threads, contextLength } = model;
  const where =
    backend === "cpu" ? `CPU, ${formatCount(threads, "thread")}` : formatBackend(backend);
  status.textContent = `${where} · context of ${contextLength}`;
  talk = new Talk(model);
  show("ready");
  message.focus();
}

async function sendMessage() {
  const [content, asked] = [message.value.trim(), model];
  if (!content || send.hidden) return;
  work = new AbortController();
  message.value = "";
  showError();
  show("answering");
  try {
    await talk.ask(content, work.signal);
  } catch (error) {
    message.value ||= content;
    const { code, message: reason } = /** @type {import("flatrun").FlatrunError} */ (error);
    showError(code === "limit" ? new Error(`${reason}. Say less, or start a new chat.`) : error);
  }
  if (model === asked) show("ready");
}

file.onchange = () => file.files?.[0] && openModel(file.files[0]);
ondragover = (event) => event.preventDefault();
ondrop = (event) => {
  const dropped = event.dataTransfer?.files[0];
  if (!dropped) return;
  event.preventDefault();
  void openModel(dropped);
};
choice.addEventListener("submit", (event) => {
  event.preventDefault();
  void openModel(address.value.trim());
});
composer.addEventListener("submit", (event) => {
  event.preventDefault();
  void sendMessage();
});
message.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});
stop.onclick = () => work.abort();
close.onclick = closeModel;
forget.onclick = () => {
  if (model) talk = new Talk(model);
  showError();
};
