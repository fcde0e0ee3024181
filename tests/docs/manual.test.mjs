// Runs every snippet of the pages that show the JavaScript API.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../tools/lib/process.mjs";
import { askedIds } from "../text/support/bundles.mjs";
import { expectedAnswer } from "../text/support/graphs.mjs";
import { runInNode } from "./node-reader.mjs";
import { startReader } from "./page-reader.mjs";

// `pixels` and `photo` are green. The model scores each channel by its mean, from -1 to 1.
const SCORES = ["[...scores.data]", [-1, 1, -1]];

// A file that is no picture, and then one that is.
const CHOOSE_TWO_FILES = `(async () => {
  const answers = [];
  for (const content of ["text", photo]) {
    const [before, transfer] = [answer.textContent, new DataTransfer()];
    transfer.items.add(new File([content], "lawn.png"));
    Object.assign(chooser, { files: transfer.files }).dispatchEvent(new Event("change"));
    while (answer.textContent === before) await new Promise(requestAnimationFrame);
    answers.push(answer.textContent);
  }
  return answers;
})()`;

// The language model talks until its context of 32 tokens is full.
const QUESTION = askedIds("Why is the sky blue?");
const ANSWER = String.fromCharCode(...expectedAnswer(QUESTION, 32 - QUESTION.length));

const TITLE = `(async () => {
  while (!document.title) await new Promise(requestAnimationFrame);
  return document.title;
})()`;

const TWO_GPU_MODELS = `const video = await createImageBitmap(photo);
  const first = await load("/model.tflite", { backend: "webgpu" });
  const second = await load("/affine.tflite", { backend: "webgpu" });`;

const RECORDING = "const recording = { samples: Float32Array.of(0, 1), sampleRate: 16000 };";

const TFJS_MODULES = `import * as tf from "@tensorflow/tfjs-core";
  import "@tensorflow/tfjs-backend-cpu";`;

const TFJS_SCRIPTS = `<script src="/node_modules/@tensorflow/tfjs-core/dist/tf-core.min.js"></script>
  <script src="/node_modules/@tensorflow/tfjs-backend-cpu/dist/tf-backend-cpu.min.js"></script>`;

const PREDICTION = `tflite.loadTFLiteModel(url).then((model) =>
  model.predict(tf.tensor(pixels, [1, 4, 4, 3])).arraySync())`;

/**
 * For each snippet of a page, in order: an expression to evaluate after it, its value, and perhaps
 * code that comes `before` it, or another way to `run` it than in a page.
 */
const OUTCOMES = {
  "README.md": [SCORES, ["document.body.lastChild.wholeText.trim()", ANSWER]],
  "docs/language-models.md": [["talk[1].content", ANSWER]],
  "docs/getting-started.md": [
    [CHOOSE_TWO_FILES, [expect.stringMatching(/could not be decoded/), "green"]],
    [TITLE, "1,4,4,3"],
  ],
  "docs/api.md": [
    SCORES,
    ["[...y.data]", [5]],
    ["[outputs[0].name, firstDeparture]", ["scores", undefined]],
  ],
  "docs/custom-operators.md": [["[...y.data]", [10, 20, 30]]],
  "docs/helpers.md": [
    ["[label, score]", ["green", 1]],
    ["[score, box]", [0.75, { left: 2, top: 0, right: 8, bottom: 4 }]],
    ["label", "second", { before: RECORDING }],
  ],
  "docs/metadata.md": [
    ["[operators, unsupported]", [{ MEAN: 1 }, []]],
    ["[entries[0], model.metadata.name]", ["face_detector.tflite", "Colours"]],
  ],
  "docs/backends.md": [
    ["model.backend", "webgpu"],
    ["[mask.dtype, mask.shape]", ["float32", [1, 3]], { before: TWO_GPU_MODELS }],
  ],
  "docs/migrating.md": [
    ["[...(await scores.data())]", [-1, 1, -1], { run: runInNode }],
    ["scores.arraySync()", [[-1, 1, -1]], { run: runInNode, before: TFJS_MODULES }],
    [PREDICTION, [[-1, 1, -1]], { before: TFJS_SCRIPTS }],
  ],
  "docs/node.md": [[...SCORES, { run: runInNode }]],
  "docs/worker.md": [SCORES],
  "docs/hosting.md": [
    ["performance.getEntries().some(({ name }) => /assets.flatrun.*wasm/.test(name))", true],
  ],
  "docs/errors.md": [[TITLE, "The model could not be downloaded"]],
};

const runInPage = await startReader();

/** Of a diff, it gives the code as it is afterwards. */
const codeOf = ([, language, code]) =>
  language === "diff" ? code.replace(/^-.*\n/gm, "").replace(/^[+ ] /gm, "") : code;

describe.each(Object.entries(OUTCOMES))("%s", (page, outcomes) => {
  const text = readFileSync(join(ROOT, page), "utf8");
  const snippets = [...text.matchAll(/^```(js|ts|html|diff)\n(.*?)^```/gms)].map(codeOf);

  test.each([...snippets.entries()])("snippet %i", async (i, code) => {
    expect(outcomes).toHaveLength(snippets.length);
    const [expression, value, { before = "", run = runInPage } = {}] = outcomes[i];
    expect(await run(before + code, expression)).toEqual(value);
  });
});
