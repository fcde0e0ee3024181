// Takes each frame of the camera through the models, and counts the frames.
import { find, showError, showFigures } from "../common/dom.mjs";
import { formatBackend, formatTime } from "../common/format.mjs";
import { FaceTracker } from "./face-tracker.mjs";
import { Segmenter } from "./segmenter.mjs";
import { openSource, SAMPLE, sourceOptions } from "./sources.mjs";
import { clear, draw } from "./stage.mjs";

const REPORT_MS = 500;

const sources = find("select", "source");
const loadModels = () => Promise.all([FaceTracker.load(), Segmenter.load()]);
let loading = loadModels();
loading.catch(showError);
let session = new AbortController();

function report({ rate = "–", work = "–", backend = "–", threads = "–" } = {}) {
  const figures = {
    "Frames a second": rate,
    "Time per frame": work,
    Backend: backend,
    Threads: threads,
  };
  showFigures(find("dl", "figures"), figures);
}

/**
 * Reports by the clock, so that a camera that sends nothing shows a rate of 0.
 * @param {import("flatrun").Model} model
 * @param {AbortSignal} signal
 */
function startMeter({ backend, threads }, signal) {
  let [since, frames, workMs] = [performance.now(), 0, 0];
  const timer = setInterval(() => {
    report({
      rate: ((1000 * frames) / (performance.now() - since)).toFixed(0),
      work: frames > 0 ? formatTime(workMs / frames) : undefined,
      backend: formatBackend(backend),
      threads: String(threads),
    });
    [since, frames, workMs] = [performance.now(), 0, 0];
  }, REPORT_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return (/** @type {number} */ frameMs) => {
    frames++;
    workMs += frameMs;
  };
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function play(id, signal) {
  // A download that failed is tried again.
  const [tracker, segmenter] = await (loading = loading.catch(loadModels));
  signal.throwIfAborted();
  const source = await openSource(id, signal);
  const options = await sourceOptions();
  signal.throwIfAborted();
  sources.replaceChildren(...options);
  sources.value = source.id;
  find("div", "stage").classList.toggle("mirrored", source.isMirrored);

  const count = startMeter(segmenter.model, signal);
  for (;;) {
    const frame = await source.nextFrame();
    const start = performance.now();
    const mask = find("input", "blur").checked ? await segmenter.maskOf(frame) : undefined;
    const wantsLandmarks = find("input", "show-landmarks").checked;
    const landmarks = wantsLandmarks ? await tracker.landmarksIn(frame) : [];
    signal.throwIfAborted();
    draw(frame, mask, landmarks);
    count(performance.now() - start);
  }
}

/** @param {boolean} isPlaying */
function endSession(isPlaying) {
  session.abort();
  find("div", "welcome").hidden = isPlaying;
  find("section", "playing").hidden = !isPlaying;
  clear();
  report();
}

/** @param {string} id */
function start(id) {
  endSession(true);
  showError();
  const { signal } = (session = new AbortController());
  play(id, signal).catch((error) => {
    if (signal.aborted) return;
    endSession(false);
    showError(error);
  });
}

find("button", "use-camera").onclick = () => start("");
find("button", "use-sample").onclick = () => start(SAMPLE);
find("button", "stop").onclick = () => endSession(false);
sources.onchange = () => start(sources.value);
addEventListener("pagehide", () => endSession(false));
report();
