// npm run size: weighs what a page downloads to run a model on the CPU, against the budget, and
// what it adds for a model with a rare operator, and for a language model.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { withBrowser } from "./lib/browser.mjs";
import { main, ROOT, ToolError } from "./lib/process.mjs";

const BUDGET_KB = 290;
/** @type {[what: string, path: string, budgetKb: number][]} */
const ADDITIONS = [
  ["A language model", "/dist/flatrun.text.mjs", 60],
  ["WebGPU", "/dist/flatrun-webgpu.js", 60],
];

const FOLDERS = {
  "/dist": join(ROOT, "dist"),
  "/models": join(ROOT, "node_modules/@mediapipe/face_detection"),
};

// Two threads, so that whatever a worker fetches is counted too.
const RUN_A_MODEL = `flatrun
  .load("/models/face_detection_short_range.tflite", { backend: "cpu", threads: 2 })
  .then((model) => model.run(new Float32Array(128 * 128 * 3)))
  .then(() => {})`;

/** @param {string} path */
async function weigh(path) {
  const kb = gzipSync(await readFile(join(ROOT, path)), { level: 9 }).length / 1000;
  console.log(`${kb.toFixed(1).padStart(7)} KB  ${path}`);
  return kb;
}

await main(async () => {
  /** @type {string[]} */
  const downloads = await withBrowser(FOLDERS, async ({ newPage, requested }) => {
    const page = await newPage();
    await page.addScriptTag({ url: "/dist/flatrun.min.js" });
    await page.evaluate(RUN_A_MODEL);
    return [...requested].filter((path) => path.startsWith("/dist/"));
  });

  let totalKb = 0;
  for (const path of downloads) totalKb += await weigh(path);
  console.log(`${totalKb.toFixed(1).padStart(7)} KB  gzipped, of a budget of ${BUDGET_KB} KB`);
  const common = downloads.find((path) => path.endsWith("-common.wasm"));
  if (!common) throw new ToolError("The page did not take a common binary");
  console.log("A rare operator adds:");
  await weigh(common.replace("-common", ""));
  for (const [what, path, budgetKb] of ADDITIONS) {
    console.log(`${what} adds, of a budget of ${budgetKb} KB:`);
    if ((await weigh(path)) > budgetKb) throw new ToolError(`${path} is over its budget`);
  }
  if (totalKb > BUDGET_KB) throw new ToolError("A page's download is over its budget");
});
