// Where frames come from: a camera, or the sample photo.
import { contextOf, element } from "../common/dom.mjs";

/**
 * @typedef {object} FrameSource
 * @property {() => Promise<HTMLCanvasElement>} nextFrame Rejects once the source is lost or stopped.
 * @property {string} id A camera's device id, or SAMPLE.
 * @property {boolean} isMirrored
 */

export const SAMPLE = "sample";

/**
 * A still copy, so that every model and layer sees the same moment.
 * @param {HTMLCanvasElement} still
 * @param {CanvasImageSource} source
 * @param {number} width
 * @param {number} height
 */
function freeze(still, source, width, height) {
  contextOf(Object.assign(still, { width, height })).drawImage(source, 0, 0);
  return still;
}

/** @param {string} id */
function requestStream(id) {
  if (!isSecureContext) throw new Error("A browser opens the camera only on HTTPS or localhost.");
  const video = id ? { deviceId: { exact: id } } : { facingMode: "user" };
  return navigator.mediaDevices.getUserMedia({ video }).catch((cause) => {
    const advice = "Connect one and allow this page to use it, or use the sample photo.";
    throw new Error(`The camera did not start (${cause.message}). ${advice}`, { cause });
  });
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<FrameSource>}
 */
async function openCamera(id, signal) {
  const srcObject = await requestStream(id);
  const [track] = srcObject.getVideoTracks();
  // The user may have pressed Stop while the browser was asking for permission.
  if (signal.aborted) track.stop();
  signal.throwIfAborted();
  signal.addEventListener("abort", () => track.stop());

  const video = element("video", { srcObject, muted: true, playsInline: true });
  await video.play();
  const still = element("canvas");
  let wake = () => {};
  track.addEventListener("ended", () => wake());
  signal.addEventListener("abort", () => wake());
  const { deviceId = id, facingMode } = track.getSettings();
  return {
    id: deviceId,
    isMirrored: facingMode !== "environment",
    async nextFrame() {
      if (track.readyState === "live") {
        await new Promise((resolve) => video.requestVideoFrameCallback((wake = () => resolve(0))));
      }
      if (track.readyState === "ended") {
        throw new Error("The camera was disconnected, or this page may no longer use it.");
      }
      return freeze(still, video, video.videoWidth, video.videoHeight);
    },
  };
}

/** @returns {Promise<FrameSource>} */
async function openSample() {
  const photo = element("img", { src: "../sample.png" });
  await photo.decode();
  const still = element("canvas");
  return {
    id: SAMPLE,
    isMirrored: false,
    async nextFrame() {
      await new Promise(requestAnimationFrame);
      return freeze(still, photo, photo.width, photo.height);
    },
  };
}

/**
 * @param {string} id A camera's device id, "" for the one that faces the user, or SAMPLE.
 * @param {AbortSignal} signal Releases the camera.
 */
export const openSource = (id, signal) => (id === SAMPLE ? openSample() : openCamera(id, signal));

/** The choices of source. Until one camera is allowed, a browser names none. */
export async function sourceOptions() {
  const devices = isSecureContext ? await navigator.mediaDevices.enumerateDevices() : [];
  const cameras = devices
    .filter(({ kind, deviceId }) => kind === "videoinput" && deviceId)
    .map(({ label, deviceId }, i) => new Option(label || `Camera ${i + 1}`, deviceId));
  return [
    ...(cameras.length > 0 ? cameras : [new Option("Camera", "")]),
    new Option("Sample photo", SAMPLE),
  ];
}
