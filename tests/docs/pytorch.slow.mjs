// Runs docs/pytorch.md, and holds its results to PyTorch's and Ultralytics'. It needs FLATRUN_VENV: a
// virtual environment with the packages that the page installs. It downloads four small models.
import { execFile } from "node:child_process";
import { copyFileSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { detections, imageToTensor, logMel } from "flatrun";
import { readNpy } from "flatrun/files";
import { readAudio, readImage } from "flatrun/node";
import { ROOT } from "../../tools/lib/process.mjs";
import { samplePhoto } from "../../tools/setup/photo.mjs";
import { wav } from "../cli/support/files.mjs";
import { open } from "../js/support/expectations.mjs";
import { folder, saved } from "../js/support/scripts.mjs";
import { runInNode } from "./node-reader.mjs";

const { FLATRUN_VENV } = process.env;
const MINUTES = 60_000;

const page = readFileSync(join(ROOT, "docs/pytorch.md"), "utf8");
const snippetsIn = (language) =>
  [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);
const [, classify, detectByYolo, detectByDetr] = snippetsIn("sh");
const [classifier, detector, embedder, speech] = snippetsIn("js");

async function shell(commands) {
  const PATH = join(FLATRUN_VENV, "bin") + delimiter + process.env.PATH;
  const env = { ...process.env, PATH, YOLO_AUTOINSTALL: "false", YOLO_OFFLINE: "true" };
  const script = commands.replaceAll(
    "npx flatrun",
    "node node_modules/flatrun/dist/flatrun-cli.cjs",
  );
  const options = { cwd: folder, env, maxBuffer: 1 << 28 };
  return (await promisify(execFile)("sh", ["-ec", script], options)).stdout;
}

const arrayOf = (name) => readNpy(readFileSync(join(folder, name)));
const largestError = (actual, wanted) =>
  wanted.reduce((most, value, i) => Math.max(most, Math.abs(actual[i] - value)), 0);

(FLATRUN_VENV ? describe : describe.skip)("docs/pytorch.md", () => {
  let expected, yoloLines;

  beforeAll(async () => {
    symlinkSync(join(ROOT, "node_modules/@huggingface"), join(folder, "node_modules/@huggingface"));
    copyFileSync(await samplePhoto(), join(folder, "photo.jpg"));
    const chirps = (time) => Math.sin(900 * time * (1 + (time % 1))) * Math.sin(7 * time);
    const samples = Int16Array.from({ length: 8 * 16_000 }, (_, i) => 9000 * chirps(i / 16_000));
    copyFileSync(wav(samples), join(folder, "speech.wav"));

    const scripts = join(ROOT, "tests/docs/pytorch");
    await shell(`python "${scripts}/random_yolo.py" yolo11n yolo26n yolov8n`);
    for (const code of snippetsIn("python")) await shell(`python "${saved("snippet.py", code)}"`);
    yoloLines = await shell(detectByYolo);
    await shell("yolo export model=yolo26n.pt format=litert imgsz=320 nms=False");
    await shell("yolo export model=yolov8n.pt format=litert imgsz=256,320 quantize=w8a32");
    await shell(`mv yolov8n_w8a32.tflite yolov8n.tflite; python "${scripts}/expected.py"`);
    expected = JSON.parse(readFileSync(join(folder, "expected.json")));
  }, 60 * MINUTES);

  test(
    "the classifier",
    async () => {
      const best = await runInNode(classifier, "best");
      const [[index, score]] = expected.classifier;
      expect(best[0]).toMatchObject({ index, score: expect.closeTo(score, 2) });
      expect((await shell(classify)).split("\n")[1]).toContain(best[0].label);
    },
    5 * MINUTES,
  );

  test(
    "YOLO, by the command and by the program",
    async () => {
      const objects = await runInNode(detector, "objects");
      expect(objects[0].label).toBe(`class ${objects[0].index}`);
      expect(yoloLines).toContain(`${objects.length} objects, in the picture's pixels`);
    },
    5 * MINUTES,
  );

  test.each(["yolo11n", "yolo26n", "yolov8n"])("%s gives Ultralytics' boxes", async (name) => {
    const model = await open(join(folder, `${name}.tflite`));
    const photo = await readImage(join(folder, "photo.jpg"));
    const options = { range: [0, 1], fit: "contain" };
    const { toImage } = await imageToTensor(photo, model.inputs[0], options);
    const { threshold, rows: theirs } = expected[name];
    const found = detections([arrayOf(`${name}-output.npy`)], model, { toImage, threshold });
    expect(found.length).toBeGreaterThan(10);
    expect(found.map(({ index }) => index)).toEqual(theirs.map((row) => row[5]));
    const rows = found.flatMap(({ box, score, index }) => [
      ...Object.values(box),
      1000 * score,
      index,
    ]);
    const wanted = theirs.flatMap((row) => row.with(4, 1000 * row[4]));
    expect(largestError(rows, wanted)).toBeLessThan(0.01);
  });

  test(
    "DETR",
    async () => {
      const lines = (await shell(detectByDetr)).trim().split("\n").slice(1);
      expect(lines).toHaveLength(expected.detr.length);
      const [, index, ...box] = /\((\d+)\) +left (\d+) +top (\d+) +right (\d+) +bottom (\d+)/.exec(
        lines[0],
      );
      expect(Number(index)).toBe(expected.detr[0][5]);
      expect(largestError(box, expected.detr[0].slice(0, 4))).toBeLessThan(3);
    },
    5 * MINUTES,
  );

  test.each([
    ["minilm.tflite", 1e-5],
    ["minilm_int8.tflite", 0.05],
  ])(
    "the embedder, as %s",
    async (file, tolerance) => {
      const expression = "[[...question], scores.indexOf(Math.max(...scores))]";
      const [vector, nearest] = await runInNode(
        embedder.replace("minilm.tflite", file),
        expression,
      );
      expect(nearest).toBe(1);
      expect(largestError(vector, expected.embedder)).toBeLessThan(tolerance);
    },
    5 * MINUTES,
  );

  test(
    "speech",
    async () => {
      const { encode } = (await open(join(folder, "whisper.tflite"))).signatures;
      const mel = await logMel(await readAudio(join(folder, "speech.wav")), encode.inputs[0]);
      expect(largestError(mel.data, arrayOf("mel.npy").data)).toBeLessThan(5e-4);
      const [states] = await encode.run(mel);
      expect(largestError(states.data, arrayOf("states.npy").data)).toBeLessThan(0.01);
      const text = await runInNode(speech, "text");
      expect(text.trim().slice(0, 20)).toBe(expected.whisper.trim().slice(0, 20));
    },
    5 * MINUTES,
  );
});
