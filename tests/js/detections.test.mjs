// tests/docs/pytorch.slow.mjs holds YOLO's results to Ultralytics' own.
import { detections, imageToTensor, quantize } from "flatrun";
import { constantSsd } from "./support/detectors.mjs";
import { expectError, open } from "./support/expectations.mjs";

const floats = (shape, values) => ({ dtype: "float32", shape, data: Float32Array.from(values) });
const infoOf = ({ dtype, shape }, index) => ({ name: `t${index}`, index, dtype, shape });
/** 64 wide and 32 high, so that a head has 32 + 8 + 2 anchors. */
const modelOf = (outputs, input = [1, 3, 32, 64], more) => ({
  inputs: [infoOf({ dtype: "float32", shape: input }, 0)],
  outputs: outputs.map(infoOf),
  ...more,
});
const find = (outputs, options, ...rest) => detections(outputs, modelOf(outputs, ...rest), options);
const object = (index, score, edges, digits = 5) => {
  const [left, top, right, bottom] = edges.map((edge) => expect.closeTo(edge, digits));
  return { index, score: expect.closeTo(score, digits), box: { left, top, right, bottom } };
};
const notes = (json) => ({
  metadata: { files: { "metadata.json": Buffer.from(JSON.stringify(json)) } },
});

describe("SSD", () => {
  test("boxes go to the picture's pixels, and stay inside it", async () => {
    const model = await open(constantSsd());
    const picture = { data: new Uint8Array(200 * 100), width: 200, height: 100 };
    const { tensor, toImage } = await imageToTensor(picture, model.inputs[0], { fit: "contain" });
    const outputs = await model.run(tensor);
    expect(detections(outputs, model)).toEqual([object(2, 0.75, [0.25, 0, 1, 0.5])]);
    expect(detections(outputs, model, { toImage, threshold: 0.1, labels: ["cat"] })).toEqual([
      object(2, 0.75, [50, 0, 200, 50]),
      { ...object(0, 0.25, [0, 50, 100, 100]), label: "cat" },
    ]);
  });

  // What lies past the count is left over from earlier runs.
  const outputsOf = (order, index, score) => {
    const parts = {
      b: floats([1, 2, 4], [0.1, 0.2, 0.3, 0.4, 9, 9, 9, 9]),
      c: floats([1, 2], [index, 0.5]),
      s: floats([1, 2], [score, 7]),
      n: floats([1], [1]),
      x: floats([1, 2, 2, 2], Array(8).fill(0)),
    };
    return [...order].map((key) => parts[key]);
  };
  test.each(["bcsn", "sbnc", "nscb", "bcsnx"])("takes the outputs in the order %s", (order) => {
    for (const [index, score] of [
      [7, 0.9],
      [0, 0.9],
      [7, 1],
      [0, 1],
    ]) {
      const found = find(outputsOf(order, index, score));
      expect(found).toEqual([object(index, score, [0.2, 0.1, 0.4, 0.3])]);
    }
  });
});

describe("YOLO", () => {
  /** Centre, size, and three scores. The second overlaps the first by 0.78, and the fourth by 0.6. */
  const ANCHORS = [
    [16, 8, 16, 8, 0.9, 0, 0],
    [18, 8, 16, 8, 0.8, 0.7, 0],
    [16, 8, 16, 8, 0, 0, 0.95],
    [20, 8, 16, 8, 0.5, 0, 0],
    [48, 24, 8, 8, 0, 0.25, 0],
  ];
  const OBJECTS = [
    [2, 0.95, [0.125, 0.125, 0.375, 0.375]],
    [0, 0.9, [0.125, 0.125, 0.375, 0.375]],
    [0, 0.5, [0.1875, 0.125, 0.4375, 0.375]],
  ];
  const objects = OBJECTS.map((it) => object(...it));
  const toFractions = (row) => row.map((value, i) => value / ([64, 32, 64, 32][i] ?? 1));
  const inPixels = Array.from({ length: 42 }, (_, i) => ANCHORS[i] ?? [40, 20, 4, 4, 0, 0, 0]);
  const planar = (rows) =>
    floats(
      [1, 7, rows.length],
      rows[0].flatMap((_, channel) => rows.map((row) => row[channel])),
    );
  const head = planar(inPixels);

  test.each([
    ["pixels", head],
    ["fractions", planar(inPixels.map(toFractions))],
    ["rows", floats([1, 42, 7], inPixels.flat())],
  ])("reads a head in %s, for either layout of the input", (_, output) => {
    expect(find([output])).toEqual(objects);
    expect(find([output], {}, [1, 32, 64, 3])).toEqual(objects);
  });

  test("takes a threshold and an overlap", () => {
    const scoresWith = (options) => find([head], options).map(({ score }) => score.toFixed(2));
    expect(scoresWith({ overlap: 0.5, threshold: 0.2 })).toEqual(["0.95", "0.90", "0.25"]);
    expect(scoresWith({ overlap: 0.8, threshold: 0.6 })).toEqual(["0.95", "0.90", "0.80"]);
  });

  test("dequantises", () => {
    const quantization = { scales: [1 / 256], zeroPoints: [-128], axis: 0 };
    const info = { name: "y", index: 0, dtype: "int8", shape: head.shape, quantization };
    const output = quantize(planar(inPixels.map(toFractions)).data, info);
    const found = detections([output], { ...modelOf([output]), outputs: [info] });
    expect(found).toEqual(OBJECTS.map((it) => object(...it, 2)));
  });

  test("reads end-to-end rows, and suppresses none of them", () => {
    const rows = [
      [8, 4, 24, 12, 0.5, 3],
      [8, 4, 24, 12, 0.75, 3],
      [0, 0, 0, 0, 0, 0],
    ];
    for (const values of [rows.flat(), rows.flatMap(toFractions)]) {
      expect(find([floats([1, 3, 6], values)])).toEqual(
        [0.75, 0.5].map((score) => object(3, score, OBJECTS[0][2])),
      );
    }
  });

  test("keeps the best 300", () => {
    const rows = Array.from({ length: 400 }, (_, i) => [10 + i, 9, 1, 1, 0.5 + i / 1000, 0, 0]);
    const found = find([planar(rows)], { labels: ["a", "b", "c"] });
    expect([found.length, found.at(-1).score]).toEqual([300, expect.closeTo(0.6)]);
  });

  test("takes the names that Ultralytics packs", () => {
    const packed = notes({ task: "detect", names: { 0: "cat", 1: "dog", 2: "bird" } });
    expect(find([head], {}, undefined, packed).map(({ label }) => label)).toEqual([
      "bird",
      "cat",
      "cat",
    ]);
  });

  const filled = (shape, value) => floats(shape, Array(shape.reduce((a, b) => a * b)).fill(value));
  test.each([
    ["a classifier", [filled([1, 1000], 0.5)]],
    ["a mask", [filled([1, 32, 64], 0.5)]],
    ["features", [filled([1, 7, 42], -3)]],
    ["NaN", [filled([1, 7, 42], NaN)]],
    ["probabilities of six letters", [filled([1, 9, 6], 0.4)]],
    ["YOLOv5's three anchors to a cell", [filled([1, 126, 8], 0.5)]],
    ["a batch", [filled([2, 7, 42], 0.5)]],
    ["BlazeFace", [filled([1, 896, 16], 0.5), filled([1, 896, 1], 0.5)]],
    ["pixels of an unknown size", [head], [1, 3, -1, -1]],
    ["a pose model", [head], undefined, notes({ task: "pose" })],
  ])("refuses %s", (_, outputs, input = undefined, more = undefined) =>
    expectError(
      () => find(outputs, {}, input, more),
      "invalid_input",
      /not those of an SSD or a YOLO/,
    ),
  );

  test("refuses wrong arguments", async () => {
    await expectError(() => find([head], { threshold: 50 }), "invalid_input", /from 0 to 1/);
    await expectError(() => detections(head, modelOf([head])), "invalid_input", /as an Array/);
    await expectError(() => detections([head]), "invalid_input", /model/);
  });
});
