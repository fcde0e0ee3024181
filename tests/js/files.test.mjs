// tests/cli/inputs.test.mjs has more kinds of file.
import { readFileSync } from "node:fs";
import { isNpy, parseLabels, readNpy, writeNpy } from "flatrun/files";
import { npy } from "../cli/support/files.mjs";
import { expectError, valuesOf } from "./support/expectations.mjs";

const fileOf = (...args) => readFileSync(npy(...args));
const input = (shape, dtype, more) => ({ name: "x", index: 0, dtype, shape, ...more });

test.each([
  { dtype: "float32", shape: [2, 1], data: Float32Array.of(0.5, NaN) },
  { dtype: "float16", shape: [], data: Uint16Array.of(0x3c00) },
  { dtype: "int64", shape: [1], data: BigInt64Array.of(2n ** 62n + 1n) },
  { dtype: "bool", shape: [2], data: Uint8Array.of(1, 0) },
  { dtype: "complex64", shape: [1], data: Float32Array.of(1, 2) },
])("reads the $dtype that it has written, at any alignment", (tensor) => {
  const file = writeNpy(tensor);
  expect(isNpy(file)).toBe(true);
  for (const bytes of [file.buffer, Uint8Array.of(0, ...file).subarray(1)]) {
    expect(readNpy(bytes)).toEqual(tensor);
  }
});

test("does not copy values that have the input's type", () => {
  const file = new Uint8Array(fileOf("<f4", "(2,)", Float32Array.of(1, 2)));
  expect(readNpy(file, input([1, 2], "float32")).data.buffer).toBe(file.buffer);
});

test("undoes Fortran order in three dimensions", () => {
  const file = fileOf(
    "|u1",
    "(2, 3, 2)",
    Uint8Array.of(0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11),
    true,
  );
  expect(valuesOf(readNpy(file))).toEqual([...Array(12).keys()]);
});

test("converts to the input's type, but never wraps or guesses", async () => {
  const longs = fileOf("<i8", "(2,)", BigInt64Array.of(1n, 300n));
  expect(readNpy(longs, input([2], "float32")).data).toEqual(Float32Array.of(1, 300));
  await expectError(() => readNpy(longs, input([2], "uint8")), "invalid_input", /element 1 is 300/);
  const steps = input([2], "int8", { quantization: { scales: [0.5], zeroPoints: [1], axis: 0 } });
  const reals = fileOf("<f8", "(2,)", Float64Array.of(1, 2));
  await expectError(() => readNpy(reals, steps), "invalid_input", /values: "real"/);
  expect(valuesOf(readNpy(reals, steps, { values: "real" }))).toEqual([3, 5]);
  await expectError(
    () => readNpy(Buffer.from("GIF89a")),
    "invalid_input",
    /not a .npy file, but a GIF/,
  );
});

test("reads labels with a BOM and any line end", () => {
  expect(parseLabels("\uFEFFcat\r\n\r dog \n\n")).toEqual(["cat", "", "dog"]);
});
