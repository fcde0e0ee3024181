// Runs every snippet of the pages that show the API for browsers.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../tools/lib/process.mjs";
import { startReader } from "./reader.mjs";

// `pixels` and `photo` are green. The model scores each channel by its mean, from -1 to 1.
const SCORES = ["[...scores.data]", [-1, 1, -1]];

const DROP_A_PHOTO = `(async () => {
  while (!ondrop) await new Promise(requestAnimationFrame);
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([photo], "lawn.png"));
  await ondrop(new DragEvent("drop", { dataTransfer }));
  return answer.textContent;
})()`;

const TITLE = `(async () => {
  while (!document.title) await new Promise(requestAnimationFrame);
  return document.title;
})()`;

const TWO_GPU_MODELS = `const video = await createImageBitmap(photo);
  const first = await load("/model.tflite", { backend: "webgpu" });
  const second = await load("/affine.tflite", { backend: "webgpu" });`;

/**
 * For each snippet of a page, in order: an expression to evaluate after it, its value, and any code
 * that comes before it.
 */
const OUTCOMES = {
  "README.md": [SCORES],
  "docs/getting-started.md": [
    [DROP_A_PHOTO, "green"],
    [TITLE, "1,4,4,3"],
  ],
  "docs/api.md": [SCORES, ["[outputs[0].name, firstDeparture]", ["scores", undefined]]],
  "docs/custom-operators.md": [["[...y.data]", [10, 20, 30]]],
  "docs/helpers.md": [["[label, score]", ["green", 1]]],
  "docs/metadata.md": [
    ["[operators, unsupported]", [{ MEAN: 1 }, []]],
    ["[entries[0], model.metadata.name]", ["face_detector.tflite", "Colours"]],
  ],
  "docs/backends.md": [
    ["model.backend", "webgpu"],
    ["[mask.dtype, mask.shape]", ["float32", [1, 3]], TWO_GPU_MODELS],
  ],
  "docs/worker.md": [SCORES],
  "docs/hosting.md": [
    ["performance.getEntries().some(({ name }) => /assets.flatrun.*wasm/.test(name))", true],
  ],
  "docs/errors.md": [[TITLE, "The model could not be downloaded"]],
};

const runSnippet = await startReader();

describe.each(Object.entries(OUTCOMES))("%s", (page, outcomes) => {
  const text = readFileSync(join(ROOT, page), "utf8");
  const snippets = [...text.matchAll(/^```(js|ts|html)\n(.*?)^```/gms)];

  test.each(snippets.map(([, ...it], i) => [i, ...it]))("snippet %i", async (i, language, code) => {
    expect(outcomes).toHaveLength(snippets.length);
    const [expression, value, before = ""] = outcomes[i];
    expect(await runSnippet(language, before + code, expression)).toEqual(value);
  });
});
