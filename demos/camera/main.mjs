// Takes each frame of the camera through the models, and counts the frames.
import { contextOf, element, find, showError, showFigures } from "../common/dom.mjs";
import { formatBackend, formatTime } from "../common/format.mjs";
import { FaceTracker } from "./face-tracker.mjs";
import { Segmenter } from "./segmenter.mjs";
import { draw } from "./stage.mjs";

const REPORT_MS = 500;

/** @typedef {() => Promise<HTMLCanvasElement>} NextFrame */

const loading = Promise.all([FaceTracker.load(), Segmenter.load()]);
loading.catch(showError);

/** A still copy, so that every model and layer sees the same moment. */
const still = element("canvas");

/**
 * @param {CanvasImageSource} source
 * @param {number} width
 * @param {number} height
 */
function freeze(source, width, height) {
  contextOf(Object.assign(still, { width, height })).drawImage(source, 0, 0);
  return still;
}

/** @returns {Promise<NextFrame>} */
async function openCamera() {
  if (!isSecureContext) throw new Error("A browser opens the camera only on HTTPS or localhost.");
  const srcObject = await navigator.mediaDevices
    .getUserMedia({ video: { facingMode: "user" } })
    .catch((cause) => {
      const advice = "Connect one and allow this page to use it, or use the sample photo.";
      throw new Error(`The camera did not start (${cause.message}). ${advice}`, { cause });
    });
  const video = element("video", { srcObject, muted: true, playsInline: true });
  await video.play();
  find("div", "stage").classList.add("mirrored");
  return async () => {
    await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
    return freeze(video, video.videoWidth, video.videoHeight);
  };
}

/** @returns {Promise<NextFrame>} */
async function openSample() {
  const photo = element("img", { src: "../sample.png" });
  await photo.decode();
  return async () => {
    await new Promise(requestAnimationFrame);
    return freeze(photo, photo.width, photo.height);
  };
}

function report({ rate = "–", work = "–", backend = "–", threads = "–" } = {}) {
  const figures = {
    "Frames a second": rate,
    "Work a frame": work,
    Backend: backend,
    Threads: threads,
  };
  showFigures(find("dl", "figures"), figures);
}

/** @param {NextFrame} nextFrame */
async function play(nextFrame) {
  const [tracker, segmenter] = await loading;
  const { backend, threads } = segmenter.model;
  for (;;) {
    const since = performance.now();
    let [frames, workMs] = [0, 0];
    for (; performance.now() - since < REPORT_MS; frames++) {
      const frame = await nextFrame();
      const start = performance.now();
      const mask = find("input", "blur").checked ? await segmenter.maskOf(frame) : undefined;
      const wantsLandmarks = find("input", "show-landmarks").checked;
      draw(frame, mask, wantsLandmarks ? await tracker.landmarksIn(frame) : []);
      workMs += performance.now() - start;
    }
    report({
      rate: ((1000 * frames) / (performance.now() - since)).toFixed(0),
      work: formatTime(workMs / frames),
      backend: formatBackend(backend),
      threads: String(threads),
    });
  }
}

/** @param {() => Promise<NextFrame>} open */
async function start(open) {
  const welcome = find("div", "welcome");
  welcome.hidden = true;
  showError();
  try {
    await play(await open());
  } catch (error) {
    welcome.hidden = false;
    showError(error);
  }
}

find("button", "use-camera").onclick = () => start(openCamera);
find("button", "use-sample").onclick = () => start(openSample);
report();
