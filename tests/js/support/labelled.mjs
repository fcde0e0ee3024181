// A classifier that carries metadata and labels.
import { join } from "node:path";
import { ROOT } from "../../../tools/lib/process.mjs";
import { compile, writeModel } from "./model-writer.mjs";
import { appendZip, zip } from "./zips.mjs";

export const metadataBlock = (content) =>
  compile(content, join(ROOT, "tests/js/support/metadata.fbs"), "tflitemeta");

export const colourMetadata = () =>
  metadataBlock({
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
  });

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

/** Its two scores are the first two samples of a sound at 16 kHz. */
export function soundClassifier() {
  const inputs = [{ content: { properties_type: "Audio", properties: { sample_rate: 16_000 } } }];
  const outputs = [{ files: [{ name: "labels.txt", type: "AXIS_LABELS" }] }];
  const graph = { tensors: { sound: { shape: [2] } }, inputs: ["sound"], outputs: ["sound"] };
  const model = writeModel(graph, {}, metadataBlock({ subgraphs: [{ inputs, outputs }] }));
  return appendZip(model, zip({ "labels.txt": "first\nsecond\n" }));
}
