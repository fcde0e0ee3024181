import { compare } from "flatrun";
import { expectError, open, valuesOf } from "./support/expectations.mjs";
import { writeModel } from "./support/model-writer.mjs";
import { affine, unary } from "./support/models.mjs";
import { saved } from "./support/scripts.mjs";

const vector = { shape: [3] };
const x = Float32Array.of(1, -2, 3);

/** y = |Step(x * w)|, where w is [1, 1, 1] in float16. */
const chain = writeModel({
  tensors: {
    x: vector,
    halves: { ...vector, dtype: "float16", data: Uint16Array.of(0x3c00, 0x3c00, 0x3c00) },
    w: vector,
    product: vector,
    stepped: vector,
    y: vector,
  },
  nodes: [
    { op: "DEQUANTIZE", inputs: ["halves"], outputs: ["w"] },
    { op: "MUL", inputs: ["x", "w"], outputs: ["product"] },
    { op: "Step", inputs: ["product"], outputs: ["stepped"] },
    { op: "ABS", inputs: ["stepped"], outputs: ["y"] },
  ],
  inputs: ["x"],
  outputs: ["y"],
});

/** Options under which Step maps the values of its input. */
const stepping = (change) => ({
  threads: 1,
  customOps: { Step: () => ({ run: ([it]) => [{ ...it, data: change(it.data) }] }) },
});
const adding = (amount) => stepping((data) => data.map((value) => value + amount));
const STEP = { subgraph: 0, node: 2, op: "Step" };

test("finds no departure between the plain and the tuned kernels", async () => {
  expect(await compare(affine(), [x], { backend: "reference" }, { backend: "cpu" })).toEqual({
    outputs: [{ name: "y", maxAbs: 0, maxRel: 0 }],
  });
});

test("catches a side that is wrong, and names the node", async () => {
  expect(await compare(chain, [x], adding(0), adding(0.5))).toEqual({
    outputs: [{ name: "y", maxAbs: 0.5, maxRel: 0.5 / 1.5 }],
    firstDeparture: STEP,
  });
});

test("sees a departure that does not reach the outputs", async () => {
  const negating = stepping((data) => data.map((value) => -value));
  const { outputs, firstDeparture } = await compare(chain, [x], adding(0), negating);
  expect(outputs[0].maxAbs).toBe(0);
  expect(firstDeparture).toEqual(STEP);
});

test("lays an error that keeping the intermediates hides on the output's node", async () => {
  let runs = 0;
  const wrongAtFirst = stepping((data) => (runs++ === 0 ? data.fill(0) : data));
  const { firstDeparture } = await compare(chain, [x], adding(0), wrongAtFirst);
  expect(firstDeparture).toEqual({ subgraph: 0, node: 3, op: "ABS" });
});

test("does not blame a node that only makes an earlier one's rounding larger", async () => {
  const model = writeModel({
    tensors: { x: vector, stepped: vector, gap: vector },
    nodes: [
      { op: "Step", inputs: ["x"], outputs: ["stepped"] },
      { op: "SUB", inputs: ["stepped", "x"], outputs: ["gap"] },
    ],
    inputs: ["x"],
    outputs: ["gap"],
  });
  expect(await compare(model, [x], adding(0), adding(2 ** -10))).toEqual({
    outputs: [{ name: "gap", maxAbs: 2 ** -10, maxRel: 1 }],
  });
});

test("takes a tolerance", async () => {
  const within = (tolerance) => compare(chain, [x], adding(0), adding(0.001), tolerance);
  expect((await within()).firstDeparture).toBeUndefined();
  expect((await within({ relative: 0 })).firstDeparture).toEqual(STEP);
  await expectError(within({ steps: -1 }), "invalid_input", /tolerance.steps/);
});

const quantized = { fields: { quantization: { scale: [0.5], zero_point: [0] } } };
test.each([
  ["float32", {}, Float32Array.of(NaN, Infinity), Float32Array.of(NaN, Infinity), 0, false],
  ["float32", {}, Float32Array.of(1), Float32Array.of(NaN), Infinity, true],
  ["float16", {}, Uint16Array.of(0x3c00, 1), Uint16Array.of(0xbe00, 0), 2.5, true],
  ["float16", {}, Uint16Array.of(1), Uint16Array.of(0), 2 ** -24, false],
  ["bfloat16", {}, Uint16Array.of(0x3f80), Uint16Array.of(0x4040), 2, true],
  ["int64", {}, BigInt64Array.of(2n ** 62n), BigInt64Array.of(2n ** 62n + 1n), 1, true],
  ["int8", quantized, Int8Array.of(0), Int8Array.of(3), 3, false],
  ["int8", quantized, Int8Array.of(0), Int8Array.of(4), 4, true],
  ["string", {}, ["a"], ["a"], 0, false],
  ["string", {}, ["a"], ["b"], Infinity, true],
])("measures %s values (%#)", async (dtype, fields, a, b, maxAbs, departs) => {
  const model = unary("Step", { dtype, shape: [a.length], ...fields });
  const result = await compare(model, [a], ...[a, b].map((data) => stepping(() => data)));
  expect(result.outputs[0].maxAbs).toBe(maxAbs);
  expect("firstDeparture" in result).toBe(departs);
});

test("takes a source that can be read only once", async () => {
  for (const source of [new Response(chain), new Blob([chain]).stream()]) {
    expect((await compare(source, [x], adding(0), adding(1))).firstDeparture).toEqual(STEP);
  }
  const used = new Response(chain);
  await used.arrayBuffer();
  await expectError(compare(used, [x], {}, {}), "fetch", /Could not read/);
});

test("takes a side that runs in a worker", async () => {
  const { outputs, firstDeparture } = await compare(affine(), [x], {}, { worker: true });
  expect([outputs[0].maxAbs, firstDeparture]).toEqual([0, undefined]);
});

test("fails as load and run do", async () => {
  const path = saved("chain.tflite", chain);
  await expectError(compare(path, [x], adding(0), {}), "unsupported", /chain.tflite.*Step/);
  await expectError(compare(affine(), [[1]], {}, {}), "invalid_input", /"x"/);
  await expectError(compare(affine(), x, {}, {}), "invalid_input", /as an Array/);
});

test("intermediates follow the outputs, less constants", async () => {
  const model = await open(chain, { ...adding(1), intermediates: true });
  expect(model.outputs.map(({ name, node }) => [name, node])).toEqual([
    ["y", undefined],
    ["product", 1],
    ["stepped", 2],
    ["y", 3],
  ]);
  expect(valuesOf((await model.run(x))[2])).toEqual([2, -1, 4]);
});
