import { expectError, open, valuesOf } from "./support/expectations.mjs";
import { identity, unary } from "./support/models.mjs";

async function through(dtype, input) {
  const model = await open(identity({ dtype, shape: [-1] }));
  return model.runSync([input])[0];
}

test.each(
  Object.entries({
    float32: Float32Array.of(1.5, -0, NaN),
    float64: Float64Array.of(0.1, -1e300, Infinity),
    float16: Uint16Array.of(0x3c00, 0x8001, 0x7e00),
    bfloat16: Uint16Array.of(0x3f80, 0x8001, 0x7fc0),
    int8: Int8Array.of(-128, 0, 127),
    int16: Int16Array.of(-32768, 0, 32767),
    int32: Int32Array.of(-(2 ** 31), 0, 2 ** 31 - 1),
    int64: BigInt64Array.of(-(2n ** 63n), 0n, 2n ** 63n - 1n),
    uint8: Uint8Array.of(0, 1, 255),
    uint16: Uint16Array.of(0, 1, 65535),
    uint32: Uint32Array.of(0, 1, 2 ** 32 - 1),
    uint64: BigUint64Array.of(0n, 1n, 2n ** 64n - 1n),
    bool: Uint8Array.of(1, 0, 1),
    complex64: Float32Array.of(1, 2, 3, 4, 5, 6),
    complex128: Float64Array.of(1, 2, 3, 4, 5, 6),
    int4: Int8Array.of(-8, 7, -1),
    int2: Int8Array.of(-2, 1, -1),
    uint4: Uint8Array.of(15, 0, 8),
    string: ["", "\ufeffé\0😀", Uint8Array.of(0xff, 0xfe)],
  }),
)("%s goes in and comes out, full or empty", async (dtype, data) => {
  expect(await through(dtype, data)).toEqual({ dtype, shape: [3], data });
  const none = data.slice(0, 0);
  expect(await through(dtype, none)).toEqual({ dtype, shape: [0], data: none });
});

test.each([
  ["int4", [-8, 7, -1, 0, 3]],
  ["int2", [-2, 1, -1, 0, 1]],
  ["uint4", [15, 0, 8, 1, 2]],
])("%s is packed as the kernels read it", async (dtype, values) => {
  const model = await open(unary("CAST", { dtype, shape: [5] }, { shape: [5] }));
  expect(valuesOf(model.runSync([values])[0])).toEqual(values);
});

test.each([
  ["float32", [0.5, -3], [0.5, -3]],
  ["uint8", Uint8ClampedArray.of(0, 255), [0, 255]],
  ["uint8", Buffer.from([7, 8]), [7, 8]],
  ["int32", [-(2 ** 31), 5], [-(2 ** 31), 5]],
  ["int64", [2 ** 53, -(2n ** 63n)], [2n ** 53n, -(2n ** 63n)]],
  ["int64", { dtype: "int32", data: Int32Array.of(-1) }, [-1n]],
  ["uint64", Int32Array.of(9), [9n]],
  ["bool", [true, false], [1, 0]],
  ["string", [Uint8Array.of(104, 105)], ["hi"]],
  ["float16", Float32Array.of(1, -2, 65504), [0x3c00, 0xc000, 0x7bff]],
  [
    "float16",
    [-0, NaN, -Infinity, 65519, 65520, 1e9],
    [0x8000, 0x7e00, 0xfc00, 0x7bff, 0x7c00, 0x7c00],
  ],
  // Ties go to even; a hair above one is not first rounded to the float32 that is a tie.
  ["float16", [1 + 2 ** -11, 1 + 3 * 2 ** -11, 1 + 2 ** -11 + 2 ** -40], [0x3c00, 0x3c02, 0x3c01]],
  [
    "float16",
    [2 ** -24, 2 ** -25, 3 * 2 ** -25, 2 ** -14, 2 - 2 ** -52],
    [1, 0, 2, 0x0400, 0x4000],
  ],
  ["bfloat16", [1, -2.5, 1 + 2 ** -8, 2 ** -133, 1e39], [0x3f80, 0xc020, 0x3f80, 1, 0x7f80]],
])("%s also takes %o", async (dtype, input, expected) => {
  expect(valuesOf(await through(dtype, input))).toEqual(expected);
});

test.each([
  [
    "float32",
    Uint8Array.of(1),
    /"x" is float32\[-1\], but was given Uint8Array; it takes Float32Array/,
  ],
  ["float32", Uint8ClampedArray.of(1), /Uint8ClampedArray/],
  ["float32", Float64Array.of(1), /Float64Array/],
  ["float32", [1, "2"], /element 1 is String, not a number/],
  ["float32", [[1], [2]], /element 0 is Array/],
  ["float32", new Array(1), /element 0 is Undefined/],
  ["float32", 1, /given Number/],
  ["float32", null, /given Null/],
  ["float32", { dtype: "int32", data: [1] }, /given int32/],
  ["float16", { dtype: "uint16", data: Uint16Array.of(1) }, /given uint16/],
  ["int8", [128], /128, not a whole number from -128 to 127/],
  ["int32", [0.5], /0\.5, not a whole number/],
  ["int32", [NaN], /NaN/],
  ["int32", [1n], /element 0/],
  ["int32", [true], /Boolean/],
  ["int32", Float32Array.of(1), /Float32Array/],
  ["uint8", [-1], /from 0 to 255/],
  ["int64", [2n ** 63n], /to 9223372036854775807/],
  ["uint64", Int32Array.of(-1), /-1, not a whole number/],
  ["int4", Int8Array.of(8), /from -8 to 7/],
  ["bool", Uint8Array.of(2), /from 0 to 1/],
  ["bool", [1], /not a boolean/],
  ["complex64", [1, 2], /takes Float32Array/],
  ["complex64", Float32Array.of(1, 2, 3), /3 values/],
  ["string", "text", /Array of strings/],
  ["string", [1], /element 0/],
  ["string", ["\ud800"], /well-formed/],
])("%s refuses %o", (dtype, input, message) =>
  expectError(through(dtype, input), "invalid_input", message),
);

test("a type with no array is refused by name", () =>
  expectError(through("resource", [1]), "unsupported", /resource/));
