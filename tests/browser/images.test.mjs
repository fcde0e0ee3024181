/* global flatrun */
import { colourModel } from "../js/support/labelled.mjs";
import { concat, zip } from "../js/support/zips.mjs";
import { startSite } from "./support/site.mjs";

const labelled = concat(colourModel(), zip({ "labels.txt": "赤\n緑\n青", "説明.txt": "" }));
const { openPage } = await startSite({ "colours.task": zip({ "色.tflite": labelled }, 9) });

test("every kind of picture gets its label, from a model in a bundle", async () => {
  const page = await openPage("plain", "./flatrun.min.js");
  const results = await page.evaluate(async () => {
    const model = await flatrun.load("colours.task");
    // Green in its middle third, and red on both sides.
    const canvas = Object.assign(document.createElement("canvas"), { width: 300, height: 100 });
    const context = canvas.getContext("2d");
    const paint = () => {
      Object.assign(context, { fillStyle: "#f00" }).fillRect(0, 0, 300, 100);
      Object.assign(context, { fillStyle: "#0f0" }).fillRect(100, 0, 100, 100);
    };
    const video = Object.assign(document.createElement("video"), { muted: true });
    video.srcObject = canvas.captureStream();
    paint();
    await video.play();
    const pictures = {
      canvas,
      video,
      pixels: context.getImageData(0, 0, 300, 100),
      halves: context.getImageData(0, 0, 300, 100, { pixelFormat: "rgba-float16" }),
      blob: await new Promise((resolve) => canvas.toBlob(resolve)),
      bitmap: await createImageBitmap(canvas),
      frame: new VideoFrame(canvas, { timestamp: 0 }),
      get loadingImage() {
        return Object.assign(new Image(30, 30), { src: URL.createObjectURL(this.blob) });
      },
    };
    const results = {};
    for (const kind of Object.keys(pictures)) {
      results[kind] = [];
      for (const fit of ["fill", "cover"]) {
        const fitted = await flatrun.imageToTensor(pictures[kind], model.inputs[0], { fit });
        const [scores] = await model.run(fitted.tensor);
        const [{ label }] = flatrun.topK(scores, 1, model.outputs[0]);
        results[kind].push(label, Math.round(fitted.toImage(0, 0)[0]));
      }
    }
    return Object.values(results);
  });
  expect(results).toEqual(Array(8).fill(["赤", 0, "緑", 100]));
});

test("what cannot be drawn is invalid_input", async () => {
  const page = await openPage("plain", "./flatrun.min.js");
  const failures = await page.evaluate(async () => {
    const [info] = (await flatrun.inspect("colours.task", { entry: "色.tflite" })).inputs;
    const pictures = [new Blob(["text"]), document.createElement("video"), "photo.jpg"];
    const describe = (error) => `${error.code}: ${error.message}`;
    return Promise.all(pictures.map((it) => flatrun.imageToTensor(it, info).catch(describe)));
  });
  expect(failures).toEqual(
    ["Blob", "HTMLVideoElement", "String"].map((kind) =>
      expect.stringContaining(`invalid_input: Could not make a tensor of ${kind}: `),
    ),
  );
});
