// What the playground says of a model's outputs.
import { writeModel } from "../js/support/model-writer.mjs";
import { identity } from "../js/support/models.mjs";
import { drop, picture, rowsOf, succeed } from "./support/playground.mjs";
import { FACE_WIDTH, NOSE, ON_PERSON, ON_WALL } from "./support/sample.mjs";
import { coloursAt, figureOf, PHONE, scrollsSideways, startDemos } from "./support/site.mjs";

const openDemo = await startDemos();

/** Takes a picture of 64 x 64, and gives constants: a shape and values for each output's name. */
function giving(outputs) {
  const constants = Object.entries(outputs).map(([name, [shape, values]]) => [
    name,
    { shape, data: Float32Array.from(values) },
  ]);
  const tensors = { image: { shape: [1, 64, 64, 3] }, ...Object.fromEntries(constants) };
  return writeModel({ tensors, inputs: ["image"], outputs: Object.keys(outputs) });
}

/** The dots that are drawn, in the picture's pixels. */
const dotsOn = async (page) =>
  (await page.getAttribute(".scene .dots", "d"))
    .match(/M[^h]+/g)
    .map((dot) => dot.slice(1).split(" ").map(Number));

const distance = ([x, y], [toX, toY]) => Math.hypot(x - toX, y - toY);

test("draws each sample's result on the photo", async () => {
  const page = await openDemo("/", PHONE);
  await succeed(page);
  const [person, wall] = await coloursAt(page.locator("#result canvas"), [ON_PERSON, ON_WALL]);
  expect(person[3]).toBeLessThan(30);
  expect(wall[3]).toBeGreaterThan(180);
  expect(await figureOf(page, "One run").textContent()).toMatch(/^[\d.]+ ms$/);
  expect(await page.locator(".bars > *").count()).toBeGreaterThan(10);
  expect(await page.textContent("#timeline table")).toContain("CONV_2D");
  expect(await page.textContent("#agreement .good")).toBe(
    "The outputs of CPU and Reference agree.",
  );
  expect(await page.textContent("#tensors")).toContain("float32 [1, 256, 256, 3]");
  expect(await page.textContent("#operators")).toContain("Convolution2DTransposeBias × 1");
  expect(await scrollsSideways(page)).toBe(false);

  const show = async (label, text) => {
    await page.selectOption("#sample", { label });
    await page.locator("#result").getByText(text).waitFor();
  };
  await show("Face detection", "Detections");
  const [[, , box], ...others] = await rowsOf(page, "result");
  const [left, top, right, bottom] = box.split(", ").map(Number);
  expect(others).toEqual([]);
  expect(distance([(left + right) / 2, (top + bottom) / 2], NOSE)).toBeLessThan(FACE_WIDTH / 6);
  // The third key point is the nose.
  expect(distance((await dotsOn(page))[2], NOSE)).toBeLessThan(FACE_WIDTH / 6);

  await show("Face landmarks", "468 landmarks.");
  await drop(page, { "wall.svg": picture("grey") });
  await page.getByText("The model finds nothing here").waitFor();
});

test("reads a detector's class ids as classes, with boxes in the picture's pixels", async () => {
  const page = await openDemo("/");
  // The picture is 200 x 100, so it is padded by a quarter above and below.
  const detector = giving({
    boxes: [
      [1, 2, 4],
      [0.25, 0.1, 0.5, 0.6, 0.5, 0.5, 0.75, 1],
    ],
    classes: [
      [1, 2],
      [2, 1],
    ],
    scores: [
      [1, 2],
      [0.9, 0.3],
    ],
    count: [[1], [2]],
  });
  const files = { "a.tflite": detector, "a.svg": picture("grey"), "a.txt": "ant\n<b>bee\ncat" };
  await succeed(page, drop(page, files));
  expect(await rowsOf(page, "result")).toEqual([["cat", "0.90", "20, 0, 120, 50"]]);
  const [scene, box] = await Promise.all(
    [".scene", ".box"].map((it) => page.locator(it).boundingBox()),
  );
  expect((box.x - scene.x) / scene.width).toBeCloseTo(20 / 200);
  expect(box.height / scene.height).toBeCloseTo(50 / 100);

  await page.getByLabel("Threshold").fill("0.25");
  expect(await page.locator(".box").allTextContents()).toEqual(["<b>bee 0.30", "cat 0.90"]);
  await page.getByLabel("Threshold").fill("0.95");
  expect(await page.textContent("#result")).toContain("Nothing scores 0.95 or more.");
});

test("tells class maps, key points, scores and embeddings apart", async () => {
  const page = await openDemo("/");
  // Each pixel's class is its brightest channel.
  const segmenter = writeModel({
    tensors: {
      image: { shape: [1, 64, 64, 3] },
      axis: { dtype: "int32", shape: [], data: Int32Array.of(3) },
      classes: { dtype: "int64", shape: [1, 64, 64] },
    },
    nodes: [{ op: "ARG_MAX", inputs: ["image", "axis"], outputs: ["classes"] }],
    inputs: ["image"],
    outputs: ["classes"],
  });
  const files = { "a.svg": picture("lime", "blue"), "a.txt": "red\nlawn\npond" };
  await succeed(page, drop(page, { "a.tflite": segmenter, ...files }));
  expect(await rowsOf(page, "result")).toEqual([
    ["lawn", "75%"],
    ["pond", "25%"],
  ]);
  const [pond, lawn] = await coloursAt(page.locator(".scene canvas"), [
    [0.1, 0.5],
    [0.9, 0.5],
  ]);
  expect(pond).not.toEqual(lawn);

  // y, x and a score. Only the first point is sure.
  const keyPoints = giving({
    points: [
      [1, 1, 17, 3],
      [0.5, 0.25, 0.9, ...Array(48).fill(0.1)],
    ],
  });
  await succeed(page, drop(page, { "a.tflite": keyPoints }));
  expect(await dotsOn(page)).toEqual([[50, 50]]);
  expect(await page.textContent("#result")).toContain("17 landmarks, of which the model sees 1.");

  // x, y and depth in the input's pixels, and two logits. 195 values could also be 65 points of three.
  const pose = giving({ points: [[1, 195], Array(39).fill([16, 32, -3, 5, 5]).flat()] });
  await succeed(page, drop(page, { "a.tflite": pose }));
  expect(await dotsOn(page)).toEqual(Array(33).fill([50, 50]));

  await succeed(
    page,
    drop(page, {
      "a.tflite": giving({
        y: [
          [1, 3],
          [0.1, 0.7, 0.2],
        ],
      }),
    }),
  );
  expect(await page.locator(".score").first().textContent()).toBe("class 10.700");
  await succeed(page, drop(page, { "two.txt": "yes\nno" }));
  expect(await page.textContent("#result")).toContain("two.txt has 2 labels, for 3 classes");

  const embedding = Array.from({ length: 30 }, (_, i) => (i % 7) / 7);
  await succeed(page, drop(page, { "a.tflite": giving({ y: [[1, 30], embedding] }) }));
  expect(await page.textContent("#result")).toContain(
    "is 0.857, at index 6. They may be an embedding",
  );

  // The shape of a keyword spotter's spectrogram.
  await succeed(page, drop(page, { "a.tflite": identity({ shape: [1, 49, 10, 1] }) }));
  expect(await page.textContent("#picture")).toContain("Not given to this model");
});

test("compares a slow model with the reference backend only when asked", async () => {
  const page = await openDemo("/");
  // Each reading of this clock is a second after the last.
  await page.evaluate("{ let now = 0; performance.now = () => (now += 1000); }");
  await succeed(page, drop(page, { "a.tflite": giving({ y: [[1], [5]] }) }));
  expect(await page.textContent("#agreement")).toContain("may take minutes");
  await succeed(page, page.getByRole("button", { name: "Compare with Reference" }).click());
  expect(await page.textContent("#agreement")).toBe("CPU and Reference give identical outputs.");
});

test("says whether outputs agree, in their own units", async () => {
  const page = await openDemo("/");
  const panelFor = (dtype, a, b, quantization) =>
    page.evaluate(
      async ([dtype, lists, quantization]) => {
        const { agreementPanel, differencesOf } = await import("./agreement.mjs");
        const Values = { float32: Float32Array, uint8: Uint8Array, int32: Int32Array }[dtype];
        const [a, b] = lists.map((it) => [{ dtype, shape: [it.length], data: Values.from(it) }]);
        const info = { name: "y", dtype, shape: a[0].shape, quantization };
        const sides = ["A", "B"].map((backend) => ({ backend, answer: "" }));
        const [verdict, table] = agreementPanel(differencesOf(a, b, [info]), sides);
        return [
          verdict.className,
          verdict.textContent,
          table && [...table.rows[1].cells].slice(1).map((it) => it.textContent),
        ];
      },
      [dtype, [a, b], quantization],
    );
  const [agree, differ] = ["agree", "differ"].map((it) => `The outputs of A and B ${it}.`);
  const halves = { scales: [0.5], zeroPoints: [0], axis: 0 };
  for (const [given, expected] of [
    [
      ["float32", [1, NaN], [1, NaN]],
      ["good", "A and B give identical outputs.", undefined],
    ],
    [
      ["float32", [0, 2], [1.3e-6, 2]],
      ["good", agree, ["1.3e-6", "2"]],
    ],
    [
      ["float32", [1, 2], [1, NaN]],
      ["bad", differ, ["NaN or infinity", ""]],
    ],
    [
      ["uint8", [0, 20], [1, 20], halves],
      ["good", agree, ["0.5 (1 step)", "10"]],
    ],
    [
      ["uint8", [0, 200], [72, 200], halves],
      ["bad", differ, ["36 (72 steps)", "100"]],
    ],
    [
      ["int32", [900, 5], [901, 5]],
      ["bad", differ, ["1 of 2 values", ""]],
    ],
  ]) {
    expect(await panelFor(...given)).toEqual(expected);
  }
});
