// A classifier that carries metadata and labels, and bundles of models.
import { join } from "node:path";
import { zipSync } from "fflate";
import { ROOT } from "../../../tools/lib/process.mjs";
import { compile, writeModel } from "./model-writer.mjs";

export const concat = (...parts) =>
  new Uint8Array(Buffer.concat(parts.map((it) => Buffer.from(it))));

/** `files` holds bytes or text by name. At level 0 they are stored as they are. */
export function zip(files, level = 0) {
  const entries = Object.entries(files).map(([name, content]) => [name, concat(content)]);
  return zipSync(Object.fromEntries(entries), { level });
}

/** Appends a zip as a zip tool would, with its offsets counted from the start of the whole file. */
export function appendZip(head, archive) {
  const file = Buffer.from(concat(head, archive));
  const shift = (at) => file.writeUInt32LE(file.readUInt32LE(at) + head.length, at);
  const end = file.length - 22;
  shift(end + 16);
  for (let entry = file.readUInt32LE(end + 16); entry < end;) {
    shift(entry + 42);
    entry += 46 + file.readUInt16LE(entry + 28);
  }
  return new Uint8Array(file);
}

export const colourMetadata = () =>
  compile(
    {
      name: "Colours",
      description: "Which of red, green and blue a picture has most of",
      version: "v1",
      author: "flatrun",
      license: "Apache-2.0",
      subgraphs: [
        {
          inputs: [
            {
              process_units: [
                { options_type: "Calibration", options: { default_score: 9 } },
                { options_type: "Normalization", options: { mean: [127.5], std: [127.5] } },
              ],
            },
          ],
          outputs: [
            {
              files: [
                { name: "notes.txt", type: "DESCRIPTIONS" },
                { name: "labels.txt", type: "AXIS_LABELS" },
                { name: "labels-fr.txt", type: "AXIS_LABELS", locale: "fr" },
              ],
            },
          ],
        },
      ],
    },
    join(ROOT, "tests/js/support/metadata.fbs"),
    "tflitemeta",
  );

/** Scores each channel of a 4 x 4 picture by its mean. It has no packed files yet. */
export const colourModel = (metadata = colourMetadata()) =>
  writeModel(
    {
      tensors: {
        image: { shape: [1, 4, 4, 3] },
        axes: { dtype: "int32", shape: [2], data: Int32Array.of(1, 2) },
        scores: { shape: [1, 3] },
      },
      nodes: [{ op: "MEAN", inputs: ["image", "axes"], outputs: ["scores"] }],
      inputs: ["image"],
      outputs: ["scores"],
      signature: { key: "classify", inputs: { photo: "image" }, outputs: { colours: "scores" } },
    },
    {},
    metadata,
  );

export const colourClassifier = () =>
  appendZip(colourModel(), zip({ "labels.txt": "red\ngreen\nblue\n" }));
