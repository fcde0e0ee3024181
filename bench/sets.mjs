// The sets of models that the benchmark can get by itself.
import { join } from "node:path";
import { ROOT, ToolError } from "../tools/lib/process.mjs";
import { exported } from "./python.mjs";

const mediapipe = async () =>
  [
    "face_detection/face_detection_short_range",
    "face_detection/face_detection_full_range",
    "hands/hand_landmark_lite",
    "hands/hand_landmark_full",
    "pose/pose_landmark_lite",
    "pose/pose_landmark_full",
    "selfie_segmentation/selfie_segmentation",
  ].map((name) => join(ROOT, `node_modules/@mediapipe/${name}.tflite`));

const pytorch = () =>
  exported("pytorch-models", ["bench/pytorch/export.py", "bench/pytorch/models.py"]);

const SETS = new Map(Object.entries({ mediapipe, pytorch }));

/**
 * The paths of a set's models.
 * @param {string} name The value of --set.
 */
export function modelsOfSet(name) {
  const paths = SETS.get(name);
  if (!paths) throw new ToolError(`--set takes ${[...SETS.keys()].join(" or ")}, not ${name}`);
  return paths();
}
