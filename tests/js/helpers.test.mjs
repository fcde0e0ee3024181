import { buildSync } from "esbuild";
import { dequantize, quantize, topK } from "flatrun";
import { ROOT } from "../../tools/lib/process.mjs";
import { expectError, valuesOf } from "./support/expectations.mjs";

const info = (dtype, shape, scales, zeroPoints, axis = 0) => ({
  name: "x",
  index: 0,
  dtype,
  shape,
  ...(scales && { quantization: { scales, zeroPoints, axis } }),
});
const floats = (shape, ...values) => ({ dtype: "float32", shape, data: Float32Array.from(values) });

describe("quantize and dequantize", () => {
  test.each([
    ["int8", info("int8", [1, -1], [0.5], [-1]), [0, 1, -2.5], [-1, 1, -6]],
    ["uint8", info("uint8", [3], [0.25], [128]), [-32, 0, 31.75], [0, 128, 255]],
    ["rows", info("int16", [2, 2], [1, 10], [0, 5]), [1, 2, 30, 40], [1, 2, 8, 9]],
    ["columns", info("int8", [-1, 2], [1, 10], [0, 5], 1), [1, 20, 3, 40], [1, 7, 3, 9]],
    ["int64", info("int64", [2], [0.5], [0]), [2 ** 40, -1], [2n ** 41n, -2n]],
    ["plain integers", info("int32", [2]), [2 ** 30, -7], [2 ** 30, -7]],
    ["a scale of 0", info("int8", [1], [0], [3]), [0], [3]],
    ["float32", info("float32", [2]), [0.5, NaN], [0.5, NaN]],
    ["float64", info("float64", [1]), Float32Array.of(0.5), [0.5]],
    ["float16", info("float16", [4]), [-1.5, 2 ** -24, Infinity, NaN], [0xbe00, 1, 0x7c00, 0x7e00]],
    ["bfloat16", info("bfloat16", [2]), [1, -(2 ** -133)], [0x3f80, 0x8001]],
  ])("are inverses on %s", (_, target, reals, stored) => {
    const tensor = quantize(reals, target);
    expect(tensor.dtype).toBe(target.dtype);
    expect(tensor.shape.reduce((count, dim) => count * dim)).toBe(reals.length);
    expect(valuesOf(tensor)).toEqual(stored);
    expect(dequantize(tensor, target)).toEqual(Float32Array.from(reals));
  });

  test.each([
    ["int8", [0.25, -0.25, 0.75, 1e9, -Infinity], [1, -1, 2, 127, -128]],
    ["int4", [0.2, 100, -100], [0, 7, -8]],
    ["int64", [Infinity, -Infinity], [2n ** 63n - 1024n, -(2n ** 63n)]],
  ])("rounds half away from zero and clamps to %s", (dtype, reals, stored) => {
    expect(valuesOf(quantize(reals, info(dtype, [-1], [0.5], [0])))).toEqual(stored);
  });

  const bytes = info("int8", [2], [1], [0]);
  test.each([
    [() => quantize([1, NaN], bytes), /element 1 of 2 is not a number/],
    [() => quantize([1, 2, 3], bytes), /3 values/],
    [() => quantize("12", bytes), /given String/],
    [() => quantize([1], info("string", [1])), /real numbers/],
    [() => quantize([1]), /one of a model's inputs or outputs/],
    [() => dequantize(floats([2], 1, 2), bytes), /is int8\[2\], but the tensor is float32/],
    [() => dequantize(Int8Array.of(1, 2), bytes), /tensor is needed.*Int8Array/],
    [() => topK([floats([1], 1)], 1), /tensor is needed.*Array/],
    [() => topK({ dtype: "float32", data: [1] }, 1), /tensor is needed/],
    [() => topK(floats([1], 1), 1.5), /whole number/],
  ])("refuse bad input %#", (call, message) => expectError(call, "invalid_input", message));
});

describe("topK", () => {
  test("dequantises and labels", () => {
    const scores = { dtype: "uint8", shape: [1, 3], data: Uint8Array.of(10, 30, 20) };
    const output = { ...info("uint8", [1, 3], [0.5], [10]), labels: ["a", "b", "c"] };
    expect(topK(scores, 2, output)).toEqual([
      { index: 1, score: 10, label: "b" },
      { index: 2, score: 5, label: "c" },
    ]);
    expect(topK(scores, 1)).toStrictEqual([{ index: 1, score: 30 }]);
    expect(topK(scores, 0)).toEqual([]);
  });

  test("puts the first of equals first, and NaN last", () => {
    const scores = floats([7], NaN, -Infinity, Infinity, 1, Infinity, 1, NaN);
    expect(topK(scores, 99).map(({ index }) => index)).toEqual([2, 4, 3, 5, 1, 0, 6]);
  });

  test("labels each item of a batch alike", () => {
    const output = { ...info("float32", [-1, 2]), labels: ["no", "yes"] };
    expect(topK(floats([2, 2], 0, 1, 3, 2), 1, output)).toEqual([
      { index: 2, score: 3, label: "no" },
    ]);
  });

  test("finds the best of a shuffled range", () => {
    const data = Float32Array.from({ length: 10_007 }, (_, i) => (i * 4567) % 10_007);
    const best = topK({ dtype: "float32", shape: [10_007], data }, 3);
    expect(best.map(({ index }) => data[index])).toEqual([10_006, 10_005, 10_004]);
  });
});

test("a bundler leaves out the helpers that a program does not import", () => {
  const bundled = (names) =>
    buildSync({
      stdin: { contents: `export { ${names} } from "flatrun"`, resolveDir: ROOT },
      tsconfigRaw: {},
      bundle: true,
      format: "esm",
      write: false,
    }).outputFiles[0].text;
  const traces = [
    "OffscreenCanvas",
    "k must be",
    "real numbers",
    "or a YOLO",
    "mono waveform",
    "a spectrogram",
    "0061736d",
  ];
  const [lean, full] = [
    bundled("load"),
    bundled("load, imageToTensor, topK, detections, audioToTensor, logMel"),
  ];
  expect(traces.filter((trace) => lean.includes(trace))).toEqual([]);
  expect(traces.filter((trace) => full.includes(trace))).toEqual(traces);
});
