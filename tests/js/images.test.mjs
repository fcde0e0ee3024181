import { imageToTensor, topK } from "flatrun";
import { expectError, open, valuesOf } from "./support/expectations.mjs";
import { colourClassifier, metadataBlock } from "./support/labelled.mjs";
import { writeModel } from "./support/model-writer.mjs";

const input = (shape, dtype = "uint8", more) => ({ name: "x", index: 0, dtype, shape, ...more });
const quantized = (scale, zeroPoint) => ({
  quantization: { scales: [scale], zeroPoints: [zeroPoint], axis: 0 },
});
const grey = (width, ...values) => ({ data: values, width, height: values.length / width });
const AS_IS = { range: [0, 255] };
const TWO_PIXELS = {
  data: Uint8ClampedArray.of(255, 0, 51, 255, 0, 102, 255, 255),
  width: 2,
  height: 1,
};

const tensorOf = async (...args) => (await imageToTensor(...args)).tensor;
const near = (values) => values.map((value) => expect.closeTo(value, 4));

test("a picture gets its label, with the normalisation that the model carries", async () => {
  const model = await open(colourClassifier());
  const data = Uint8Array.from({ length: 9 * 7 * 3 }, (_, i) => [0, 255, 51][i % 3]);
  const [scores] = await model.run(await tensorOf({ data, width: 9, height: 7 }, model.inputs[0]));
  expect(topK(scores, 2, model.outputs[0])).toEqual([
    { index: 1, score: expect.closeTo(1), label: "green" },
    { index: 2, score: expect.closeTo(-0.6), label: "blue" },
  ]);
});

test.each([
  [
    [1, 1, 2, 3],
    [1, 1, 2, 3],
    [255, 0, 51, 0, 102, 255],
  ],
  [
    [1, 3, 1, 2],
    [1, 3, 1, 2],
    [255, 0, 0, 102, 51, 255],
  ],
  [[1, 2, 4], [1, 2, 4], [...TWO_PIXELS.data]],
  [
    [1, 1, 2, 1],
    [1, 1, 2, 1],
    [82, 89],
  ],
  [
    [-1, -1, -1, 3],
    [1, 1, 2, 3],
    [255, 0, 51, 0, 102, 255],
  ],
  [
    [-1, 3, -1, -1],
    [1, 3, 1, 2],
    [255, 0, 0, 102, 51, 255],
  ],
])("is laid out for %j", async (declared, shape, values) => {
  const tensor = await tensorOf(TWO_PIXELS, input(declared));
  expect(tensor).toEqual({ dtype: "uint8", shape, data: Uint8Array.from(values) });
});

test("a grey picture fills every channel, and a dynamic side keeps its proportions", async () => {
  expect(valuesOf(await tensorOf(grey(1, 9), input([1, 1, 1, 4])))).toEqual([9, 9, 9, 255]);
  expect((await tensorOf(grey(2, 9, 9), input([1, 5, -1, 1]))).shape).toEqual([1, 5, 10, 1]);
  expect((await tensorOf(grey(2, 9, 9), input([-1, 6, 7]))).shape).toEqual([1, 6, 7]);
});

const IMAGENET = { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };
const declared = { normalization: { mean: [51], std: [51] } };
test.each([
  ["a range", "float32", {}, { range: [-1, 1] }, [1, -1, -0.6]],
  ["mean and std", "float32", {}, { mean: [5, 10, 1], std: [50, 2, 10] }, [5, -5, 5]],
  [
    "a range, and then mean and std",
    "float32",
    {},
    { range: [0, 1], ...IMAGENET },
    [(1 - 0.485) / 0.229, -0.456 / 0.224, (0.2 - 0.406) / 0.225],
  ],
  [
    "a range from -1, and then std",
    "float32",
    {},
    { range: [-1, 1], mean: [1], std: [2] },
    [0, -1, -0.8],
  ],
  ["a range that fits integers", "int8", {}, { range: [-128, 127] }, [127, -128, -77]],
  ["its metadata", "float32", declared, {}, [4, -1, 0]],
  ["a range, over its metadata", "float32", declared, { range: [0, 1] }, [1, 0, 0.2]],
  ["a range, as float16", "float16", {}, { range: [0, 5] }, [0x4500, 0, 0x3c00]],
  ["its metadata, then its scale", "int8", { ...declared, ...quantized(0.1, 3) }, {}, [43, -7, 3]],
  ["nothing: uint8", "uint8", quantized(1 / 128, 128), {}, [255, 0, 51]],
  ["nothing: int8", "int8", quantized(1 / 255, -128), {}, [127, -128, -77]],
  ["nothing: integers with no scale", "int32", declared, {}, [255, 0, 51]],
])("is normalised by %s", async (_, dtype, more, options, values) => {
  const picture = { data: [255, 0, 51], width: 1, height: 1 };
  const tensor = await tensorOf(picture, input([1, 1, 1, 3], dtype, more), options);
  expect(valuesOf(tensor)).toEqual(near(values));
});

describe("transparency", () => {
  const row = (...data) => ({ data, width: data.length / 4, height: 1 });
  const cutout = row(200, 100, 50, 255, 200, 100, 50, 51, 255, 255, 255, 0);
  const background = [10, 20, 250];
  const convert = async (picture, shape, options) =>
    valuesOf(await tensorOf(picture, input([1, ...shape], "float32"), { ...AS_IS, ...options }));

  test("shows black, or the background", async () => {
    expect(await convert(cutout, [1, 3, 3])).toEqual(near([200, 100, 50, 40, 20, 10, 0, 0, 0]));
    expect(await convert(cutout, [1, 3, 3], { background })).toEqual(
      near([200, 100, 50, 48, 36, 210, ...background]),
    );
  });

  test("hides a colour from its neighbours too", async () => {
    expect(await convert(row(200, 0, 0, 255, 0, 255, 0, 0), [1, 1, 3])).toEqual(near([100, 0, 0]));
  });

  test("is kept by an input of four channels", async () => {
    expect(await convert(cutout, [1, 3, 4], { background })).toEqual(near(cutout.data));
    expect(await convert(row(1, 2, 3, 0), [1, 1, 4])).toEqual(near([1, 2, 3, 0]));
  });

  test("is none if alpha is 0 everywhere, unless the picture says otherwise", async () => {
    const padded = row(1, 2, 3, 0);
    expect(await convert(padded, [1, 1, 3], { background })).toEqual(near([1, 2, 3]));
    expect(await convert({ ...padded, hasAlpha: true }, [1, 1, 3])).toEqual([0, 0, 0]);
    expect(await convert({ ...row(1, 2, 3, 9), hasAlpha: false }, [1, 1, 3])).toEqual([1, 2, 3]);
  });

  test.each([0, 1])("is found in any one pixel of bytes at offset %i", async (offset) => {
    for (let seen = 0; seen < 7; seen++) {
      const data = new Uint8Array(offset + 4 * 7).subarray(offset).fill(9);
      for (let pixel = 0; pixel < 7; pixel++) data[4 * pixel + 3] = pixel === seen ? 255 : 0;
      const values = await convert({ data, width: 7, height: 1 }, [1, 7, 1]);
      expect(values).toEqual(Array(7).fill(0).with(seen, 9));
    }
  });

  test.each([
    [3, [9, 9, 9], background],
    [1, [9], [0.299 * 10 + 0.587 * 20 + 0.114 * 250]],
    [4, [9, 9, 9, 255], [...background, 0]],
  ])("the background pads %i channel(s)", async (channels, pixel, padding) => {
    for (const picture of [grey(1, 9), row(9, 9, 9, 255)]) {
      for (const size of [
        [1, 3],
        [3, 1],
      ]) {
        const values = await convert(picture, [...size, channels], { background, fit: "contain" });
        expect(values).toEqual(near([...padding, ...pixel, ...padding]));
      }
    }
  });
});

describe("damaged metadata", () => {
  const quantization = { scale: [0.5], zero_point: [0] };
  const tensors = { x: { dtype: "uint8", shape: [1, 1, 2, 3], fields: { quantization } } };
  const blockOf = (options) =>
    metadataBlock({
      subgraphs: [{ inputs: [{ process_units: [{ options_type: "Normalization", options }] }] }],
    });

  test.each([
    ["a block that is cut short", blockOf({ mean: [0], std: [4] }).slice(0, 40)],
    ["no std", blockOf({ mean: [0] })],
    ["a std of 0", blockOf({ mean: [0], std: [0] })],
  ])("is not replaced by a guess: %s", async (_, block) => {
    const model = await open(writeModel({ tensors, inputs: ["x"], outputs: ["x"] }, {}, block));
    const [info] = model.inputs;
    expect(model.metadata.warnings).toEqual([expect.stringContaining("damaged")]);
    await expectError(imageToTensor(TWO_PIXELS, info), "invalid_input", /damaged: give range/);
    const tensor = await tensorOf(TWO_PIXELS, info, { mean: [0], std: [6] });
    expect(valuesOf(tensor)).toEqual([85, 0, 17, 0, 34, 85]);
  });
});

describe("resizing", () => {
  const resized = async (picture, height, width, fit) =>
    imageToTensor(picture, input([1, height, width, 1], "float32"), { ...AS_IS, fit });

  test("interpolates between pixel centres when it enlarges", async () => {
    const { tensor } = await resized(grey(2, 0, 100), 1, 4);
    expect(valuesOf(tensor)).toEqual(near([0, 25, 75, 100]));
  });

  test("weighs every pixel by a triangle when it shrinks", async () => {
    // 1 : 3 : 3 : 1, less what falls outside the picture.
    const { tensor } = await resized(grey(1, 70, 0, 0, 80, 0, 14), 3, 1);
    expect(valuesOf(tensor)).toEqual(near([30, 30, (80 + 3 * 14) / 7]));
  });

  test.each([Uint8Array, Float32Array])(
    "keeps a flat %p exact, and a ramp straight",
    async (type) => {
      const [width, height] = [251, 67];
      const pixelAt = (i) => [i % width, 200, 3 * Math.floor(i / width), 255];
      const data = type.from(Array.from({ length: width * height }, (_, i) => pixelAt(i)).flat());
      const info = input([1, 3, 13, 19], "float32");
      const values = valuesOf(await tensorOf({ data, width, height }, info, AS_IS));
      const [red, green, blue] = [0, 1, 2].map((i) => values.slice(13 * 19 * i, 13 * 19 * (i + 1)));
      expect(green).toEqual(Array(13 * 19).fill(200));
      expect(red[6 * 19 + 4]).toBeCloseTo((4.5 * width) / 19 - 0.5, 1);
      expect(blue[3 * 19 + 4]).toBeCloseTo(3 * ((3.5 * height) / 13 - 0.5), 1);
    },
  );

  test("a picture too large to keep its memory does not spoil the next one", async () => {
    const large = { data: new Uint8Array(6000 * 6000).fill(7), width: 6000, height: 6000 };
    expect(valuesOf((await resized(large, 1, 1)).tensor)).toEqual([expect.closeTo(7, 2)]);
    expect(valuesOf((await resized(grey(2, 0, 100), 1, 1)).tensor)).toEqual([50]);
  });

  const wide = grey(4, 1, 2, 3, 4, 5, 6, 7, 8);
  const tall = grey(2, 1, 2, 3, 4, 5, 6, 7, 8);
  test.each([
    ["fill", wide, 2, 4, wide.data, [0, 0, 4, 2]],
    ["cover", wide, 2, 2, [2, 3, 6, 7], [1, 0, 3, 2]],
    ["cover", tall, 2, 2, [3, 4, 5, 6], [0, 1, 2, 3]],
    ["contain", wide, 4, 4, [0, 0, 0, 0, ...wide.data, 0, 0, 0, 0], [0, -1, 4, 3]],
    ["contain", tall, 4, 4, [0, 1, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0, 7, 8, 0], [-1, 0, 3, 4]],
  ])("fits by %s, and maps points back (%#)", async (fit, picture, rows, columns, values, ends) => {
    const { tensor, toImage } = await resized(picture, rows, columns, fit);
    expect(valuesOf(tensor)).toEqual(near(values));
    expect([...toImage(0, 0), ...toImage(1, 1)]).toEqual(near(ends));
  });
});

const rgb = input([1, 2, 2, 3], "float32");
test.each([
  [TWO_PIXELS, rgb, {}, /does not say how to normalise.*range/],
  [TWO_PIXELS, rgb, { mean: [1] }, /std is \[\]/],
  [TWO_PIXELS, rgb, { mean: [1, 2], std: [1] }, /mean is \[1,2\]/],
  [TWO_PIXELS, rgb, { mean: [1], std: [0] }, /std is \[0\]/],
  [TWO_PIXELS, rgb, { ...AS_IS, mean: [1] }, /std is \[\]/],
  [TWO_PIXELS, rgb, IMAGENET, /pixels from 0 to 1.*give range: \[0, 1\]/],
  [TWO_PIXELS, { ...rgb, normalization: IMAGENET }, {}, /pixels from 0 to 1/],
  [TWO_PIXELS, rgb, { range: [0, 1], mean: [127.5], std: [127.5] }, /leave out range/],
  [TWO_PIXELS, input(rgb.shape), { range: [0, 1] }, /leaves 2 of 256 shades.*no range/],
  [TWO_PIXELS, input(rgb.shape, "int32"), { mean: [127.5], std: [127.5] }, /leaves 3 of 256/],
  [TWO_PIXELS, input(rgb.shape, "int8"), AS_IS, /leaves 128 of 256/],
  [TWO_PIXELS, input(rgb.shape, "uint8", quantized(1, 0)), { range: [0, 1] }, /holds 0 to 255/],
  [TWO_PIXELS, input(rgb.shape, "uint8", quantized(1 / 128, 128)), AS_IS, /leaves 2 .*holds -1 to/],
  [TWO_PIXELS, rgb, { ...AS_IS, background: "red" }, /background must be/],
  [TWO_PIXELS, rgb, { ...AS_IS, background: [0, 0, 256] }, /background must be/],
  [TWO_PIXELS, rgb, { range: [1, 1] }, /two different numbers/],
  [TWO_PIXELS, rgb, { ...AS_IS, fit: "crop" }, /fill, contain, cover/],
  [TWO_PIXELS, input([1, 784]), {}, /NHWC or NCHW/],
  [TWO_PIXELS, input([2, 8, 8, 3]), {}, /batch of 1/],
  [TWO_PIXELS, input([1, 1e5, 1e5, 3]), {}, /1 to 67108864 pixels/],
  [TWO_PIXELS, input([1, 1e7, 1, 3]), {}, /65536 a side/],
  [grey(2, 0, 40_000), rgb, AS_IS, /0 to 255, but value 1 is 40000/],
  [{ data: "abc", width: 1, height: 1 }, rgb, AS_IS, /value 0 is String/],
  [TWO_PIXELS, undefined, {}, /one of a model's inputs/],
  [{ ...TWO_PIXELS, height: 3 }, rgb, AS_IS, /8 values for 2 x 3 pixels/],
  [new Blob(), rgb, AS_IS, /Only a browser can draw Blob.*readImage/],
])("refuses bad input %#", (picture, info, options, message) =>
  expectError(imageToTensor(picture, info, options), "invalid_input", message),
);
