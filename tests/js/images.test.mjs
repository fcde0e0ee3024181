import { imageToTensor, topK } from "flatrun";
import { expectError, open, valuesOf } from "./support/expectations.mjs";
import { colourClassifier } from "./support/labelled.mjs";

const input = (shape, dtype = "uint8", more) => ({ name: "x", index: 0, dtype, shape, ...more });
const quantized = (scale, zeroPoint) => ({
  quantization: { scales: [scale], zeroPoints: [zeroPoint], axis: 0 },
});
const grey = (width, ...values) => ({ data: values, width, height: values.length / width });
const AS_IS = { range: [0, 255] };
const TWO_PIXELS = {
  data: Uint8ClampedArray.of(255, 0, 51, 7, 0, 102, 255, 9),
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

const declared = { normalization: { mean: [51], std: [51] } };
test.each([
  ["a range", "float32", {}, { range: [-1, 1] }, [1, -1, -0.6]],
  ["mean and std", "float32", {}, { mean: [5, 10, 1], std: [50, 2, 10] }, [5, -5, 5]],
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
  [TWO_PIXELS, rgb, { ...AS_IS, mean: [1] }, /either range/],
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
