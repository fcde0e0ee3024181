import { readFileSync } from "node:fs";
import { writeModel } from "../../js/support/model-writer.mjs";
import { affine, counterWithLoop, neighbourSums, unary } from "../../js/support/models.mjs";
import { HUGE } from "../scenarios/size.mjs";

/** Only the flatbuffer. Its weights are to follow it. */
function hugeHead() {
  const { layers, width, headBytes } = HUGE;
  const size = width * width * 4;
  const each = (make) => Array.from({ length: layers }, (_, i) => make(i));
  const row = { shape: [1, width] };
  const tensors = each((i) => [
    [`w${i}`, { shape: [width, width], fields: { buffer: i + 1 } }],
    [`x${i + 1}`, row],
  ]);
  return writeModel(
    {
      tensors: { x0: row, ...Object.fromEntries(tensors.flat()) },
      nodes: each((i) => ({
        op: "FULLY_CONNECTED",
        inputs: [`x${i}`, `w${i}`],
        outputs: [`x${i + 1}`],
      })),
      inputs: ["x0"],
      outputs: [`x${layers}`],
    },
    { buffers: [{}, ...each((i) => ({ offset: headBytes + i * size, size }))] },
  );
}

/** y = x, by way of 100 MB of copies. */
const swell = () =>
  writeModel({
    tensors: {
      x: { shape: [1] },
      size: { dtype: "int32", shape: [1], data: Int32Array.of(25e6) },
      axis: { dtype: "int32", shape: [1], data: Int32Array.of(0) },
      copies: { shape: [25e6] },
      y: { shape: [] },
    },
    nodes: [
      { op: "BROADCAST_TO", inputs: ["x", "size"], outputs: ["copies"] },
      { op: "REDUCE_MAX", inputs: ["copies", "axis"], outputs: ["y"] },
    ],
    inputs: ["x"],
    outputs: ["y"],
  });

const mediapipe = (path) => readFileSync(`node_modules/@mediapipe/${path}.tflite`);

/** The files that scenarios can read, by name. */
export const MODELS = {
  affine: affine(),
  sums: neighbourSums(128),
  heavy: neighbourSums(1024),
  swell: swell(),
  counter: counterWithLoop(),
  shout: unary("Shout", { dtype: "string", shape: [-1] }),
  hugeHead: hugeHead(),
  faces: mediapipe("face_detection/face_detection_short_range"),
  selfie: mediapipe("selfie_segmentation/selfie_segmentation"),
  hands: mediapipe("hands/hand_landmark_lite"),
};
