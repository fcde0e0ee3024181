// npm start [-- PHOTO]: finds the faces in a photo.
import { imageToTensor, load } from "flatrun";
import { readImage } from "flatrun/node";
import { main, ToolError, userPath } from "../../tools/lib/process.mjs";
import { samplePhoto } from "../../tools/setup/photo.mjs";
import { decodeAnchors } from "../common/anchors.mjs";

/** The first is for faces within about 2 m of the camera, and the second, slower, within 5 m. */
const DETECTORS = [
  { file: "face_detection_short_range.tflite", minScore: 0.5 },
  { file: "face_detection_full_range.tflite", minScore: 0.6 },
];

// An engine optimises wasm once it has run for a while, so the first run is not the typical one.
const TIMED_RUNS = 50;

/**
 * @param {{ file: string, minScore: number }} detector
 * @param {import("flatrun").Pixels} photo
 */
async function detect(detector, photo) {
  const model = await load(import.meta.resolve(`@mediapipe/face_detection/${detector.file}`));
  // A stretched face scores poorly.
  const input = await imageToTensor(photo, model.inputs[0], { fit: "contain", range: [-1, 1] });

  const times = [];
  /** @type {import("flatrun").Tensor[]} */
  let outputs = [];
  while (times.length < TIMED_RUNS) {
    const start = performance.now();
    outputs = await model.run(input.tensor);
    times.push(performance.now() - start);
  }
  const median = times.toSorted((a, b) => a - b)[TIMED_RUNS / 2];
  console.log(
    `${detector.file}: backend ${model.backend}, threads ${model.threads}, ` +
      `${median.toFixed(1)} ms a run (the first took ${times[0].toFixed(1)} ms)`,
  );
  model.dispose();

  const [boxes, logits] = outputs.map(({ data }) => /** @type {Float32Array} */ (data));
  const faces = decodeAnchors(input.tensor.shape[1], boxes, logits, detector.minScore);
  return faces.map(({ score, box: { left, top, right, bottom } }) => ({
    score,
    box: [...input.toImage(left, top), ...input.toImage(right, bottom)].map(Math.round),
  }));
}

await main(async () => {
  const [given, ...others] = process.argv.slice(2);
  if (others.length > 0) throw new ToolError("Give one photo: npm start -- photo.jpg");
  const path = given ? userPath(given) : await samplePhoto();
  const photo = await readImage(path).catch(({ message }) => {
    throw new ToolError(message);
  });
  console.log(`${path}: ${photo.width} x ${photo.height}`);

  for (const detector of DETECTORS) {
    const faces = await detect(detector, photo);
    for (const { score, box } of faces) {
      const [left, top, right, bottom] = box;
      console.log(
        `Face from (${left}, ${top}) to (${right}, ${bottom}), score ${score.toFixed(2)}`,
      );
    }
    if (faces.length > 0) return;
  }
  console.log("No face found. These models see faces that look at the camera from within 5 m.");
});
