// npm run bench:helpers: times what a program does around a model, beside the run of a small one.
import { join } from "node:path";
import { audioToTensor, detections, imageToTensor, load, logMel, quantize, topK } from "flatrun";
import { main, ROOT } from "../tools/lib/process.mjs";
import { median } from "./statistics.mjs";

const MS_EACH = 1000;
const FACES = "node_modules/@mediapipe/face_detection/face_detection_short_range.tflite";

/**
 * @param {number[]} shape
 * @returns {import("flatrun").TensorInfo}
 */
const floats = (shape) => ({ name: "x", index: 0, dtype: "float32", shape });

/** @param {number[]} shape */
const bytes = (shape) => ({
  ...floats(shape),
  dtype: /** @type {const} */ ("uint8"),
  quantization: { scales: [1 / 128], zeroPoints: [128], axis: 0 },
});

/** @param {number} length */
const noise = (length) => new Float32Array(length).map(Math.random);

/**
 * @param {string} name
 * @param {() => unknown} job
 */
async function time(name, job) {
  const laps = [];
  for (const end = performance.now() + MS_EACH; performance.now() < end;) {
    const start = performance.now();
    await job();
    laps.push(performance.now() - start);
  }
  console.log(`${median(laps).toFixed(2).padStart(8)} ms  ${name}`);
}

async function timePictures() {
  const faces = await load(join(ROOT, FACES), { backend: "cpu", threads: 1 });
  const pixels = noise(128 * 128 * 3);
  await time("one run of the face detector, on one thread", () => faces.run(pixels));

  const data = new Uint8Array(1920 * 1080 * 4).map((_, i) => (i % 4 === 3 ? 255 : i));
  const frame = { data, width: 1920, height: 1080 };
  for (const info of [faces.inputs[0], bytes([1, 300, 300, 3]), floats([1, 3, 640, 640])]) {
    const name = `imageToTensor: 1080p RGBA to ${info.dtype}[${info.shape}]`;
    await time(name, () => imageToTensor(frame, info, { range: [-1, 1] }));
  }
}

async function timeSounds() {
  const minute = { samples: noise(60 * 44_100), sampleRate: 44_100 };
  await time("audioToTensor: a minute, from 44.1 to 16 kHz", () =>
    audioToTensor(minute, floats([-1]), { sampleRate: 16_000 }),
  );
  const speech = { samples: noise(30 * 16_000), sampleRate: 16_000 };
  await time("logMel: 30 s at 16 kHz", () => logMel(speech, floats([1, 80, 3000])));
}

async function timeValues() {
  const shape = [1, 84, 8400];
  // The boxes, and then scores of which about 100 are high.
  const head = noise(84 * 8400).map((x, i) => (i < 4 * 8400 || x > 0.99985 ? x : x / 100));
  const yolo = { inputs: [floats([1, 3, 640, 640])], outputs: [floats(shape)] };
  await time("detections: YOLO's 8,400 anchors of 80 classes", () =>
    detections([{ dtype: "float32", shape, data: head }], yolo),
  );
  const data = noise(1e6);
  await time("quantize: a million values", () => quantize(data, bytes([1e6])));
  await time("topK: 5 of a million", () => topK({ dtype: "float32", shape: [1e6], data }, 5));
}

await main(async () => {
  await timePictures();
  await timeSounds();
  await timeValues();
});
