// The sets of models that the benchmark can get by itself.
import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT, run, ToolError } from "../tools/lib/process.mjs";
import { cached } from "../tools/setup/cache.mjs";
import { condaEnvironment } from "../tools/setup/conda.mjs";

const PYTHON = "3.11.17";
const UV = "0.12.21";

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

/** Exported the first time, and again after a change to the exporter or to its pins. */
async function pytorch() {
  const sources = ["export.py", "models.py", "requirements.txt"].map((name) =>
    join(ROOT, "bench/pytorch", name),
  );
  const [script, , requirements] = sources;
  const hash = createHash("sha256");
  for (const source of sources) hash.update(await readFile(source));

  const folder = await cached(`pytorch-models-${hash.digest("hex").slice(0, 8)}`, async (into) => {
    const environment = await condaEnvironment(
      `python-${PYTHON}-uv-${UV}`,
      [`python=${PYTHON}`, `uv=${UV}`],
      "run bench/pytorch/export.py with your own Python, and pass its files to npm run bench",
    );
    const python = ["--no-project", "--python", join(environment, "bin/python")];
    const args = ["run", ...python, "--with-requirements", requirements, script, into];
    await run(join(environment, "bin/uv"), args);
  });
  return (await readdir(folder)).sort().map((name) => join(folder, name));
}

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
