// The site of someone who reads the manual, with the files and variables that its snippets assume.
import { once } from "node:events";
import { join } from "node:path";
import express from "express";
import { launchChromium } from "../../tools/lib/browser.mjs";
import { ROOT } from "../../tools/lib/process.mjs";
import { runningSum } from "../js/support/carrying.mjs";
import { constantSsd } from "../js/support/detectors.mjs";
import { colourClassifier, soundClassifier } from "../js/support/labelled.mjs";
import { zip } from "../js/support/zips.mjs";
import { writeFlexBuffer } from "../js/support/model-writer.mjs";
import { affine, unary } from "../js/support/models.mjs";
import { bundle } from "../text/support/bundles.mjs";

const IMPORT_MAP = JSON.stringify({
  imports: {
    flatrun: "/assets/flatrun/flatrun.mjs",
    "flatrun/text": "/assets/flatrun/flatrun.text.mjs",
  },
});

// Module scripts run in order, as long as none of them awaits.
const PRELUDE = `<!doctype html>
<script type="importmap">${IMPORT_MAP}</script>
<script type="module">
  import * as exports from "flatrun";
  const canvas = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
  Object.assign(canvas.getContext("2d"), { fillStyle: "lime" }).fillRect(0, 0, 8, 8);
  Object.assign(globalThis, exports, {
    photo: new Blob([Uint8Array.fromBase64(canvas.toDataURL().split(",")[1])]),
    pixels: Float32Array.from({ length: 4 * 4 * 3 }, (_, i) => (i % 3 === 1 ? 1 : -1)),
    url: "/model.tflite",
    signal: new AbortController().signal,
  });
</script>`;

function filesOfReader() {
  const classifier = colourClassifier();
  const vector = { shape: [3] };
  return {
    "/mobilenet.tflite": classifier,
    "/model.tflite": classifier,
    "/ssd.tflite": constantSsd(),
    "/yamnet.tflite": soundClassifier(),
    "/model.litertlm": bundle({ metadata: { 5: 32 } }),
    "/affine.tflite": affine(),
    "/running-sum.tflite": runningSum(),
    "/scale.tflite": unary("Scale", vector, vector, writeFlexBuffer({ factor: 10 })),
    "/face_landmarker.task": zip({ "face_detector.tflite": classifier, "more.tflite": classifier }),
  };
}

/** Gives a function that runs a snippet on a new page, and then evaluates an expression. */
export async function startReader() {
  let html;
  const app = express()
    .get("/", (_, response) => response.send(PRELUDE + html))
    .use(["/assets/flatrun", "/node_modules/flatrun/dist"], express.static(join(ROOT, "dist")))
    .use("/node_modules/@tensorflow", express.static(join(ROOT, "node_modules/@tensorflow")));
  for (const [path, bytes] of Object.entries(filesOfReader())) {
    app.get(path, (_, response) => response.end(bytes));
  }
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const browser = await launchChromium(["--enable-unsafe-webgpu"]);
  afterAll(() => browser.close().then(() => server.close()));
  const page = await browser.newPage();

  return async function runInPage(code, expression) {
    const report = `report(await ${expression});`;
    html = code.startsWith("<")
      ? `${code}<script type="module">${report}</script>`
      : `<script type="module">${code}${report}</script>`;
    html += `<script>
      const outcome = new Promise((report, onerror) => Object.assign(window, { report, onerror }));
    </script>`;
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    return page.evaluate("outcome");
  };
}
