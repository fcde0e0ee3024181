// The `carry` option: inputs that a model feeds itself.
import { createPool } from "flatrun/node";
import { cache, runningSum } from "./support/carrying.mjs";
import { expectError, open, valuesOf } from "./support/expectations.mjs";
import { writeModel } from "./support/model-writer.mjs";

const SUM = { sum_in: "sum_out" };
const scalar = { shape: [1] };
const namesOf = ({ inputs, outputs }) => [inputs, outputs].map((it) => it.map(({ name }) => name));
const add = async (model, x) => (await model.run([[x]]))[0].data[0];
const write = (model, x, at, pick = at, options) =>
  model.signatures.write.run({ x: [x], at: [at], pick: [pick] }, options);
const read = async (model) => valuesOf((await model.signatures.read.run([]))[0]).map((x) => 0 - x);

/** The first output of each of some runs. */
async function outputsOf(model, ...runs) {
  const seen = [];
  for (const inputs of runs) seen.push(valuesOf((await model.run(inputs))[0]));
  return seen;
}

describe.each([
  ["cpu", {}],
  ["reference", { backend: "reference" }],
  ["a worker", { worker: true }],
])("on %s", (_, options) => {
  test("a value starts as zeros, a fork has its own, and a reset starts it again", async () => {
    const model = await open(runningSum(), { ...options, carry: SUM });
    expect(namesOf(model)).toEqual([["x"], ["y"]]);
    expect(Object.values(model.subgraphOrder).map((it) => [...it])).toEqual([[0], [3]]);
    expect([await add(model, 2), await add(model, 3)]).toEqual([2, 5]);
    const fork = await model.fork();
    expect([await add(fork, 10), await add(model, 1), await add(fork, 10)]).toEqual([10, 6, 20]);
    await model.reset();
    expect([await add(model, 7), await add(fork, 1)]).toEqual([7, 21]);
    fork.dispose();
  });

  test("signatures share a value, whether they read it, set it or both", async () => {
    const model = await open(cache(), { ...options, carry: "matching" });
    expect([model, ...Object.values(model.signatures)].map(namesOf)).toEqual([
      [["x", "at", "pick"], ["y"]],
      [["x", "at", "pick"], ["y"]],
      [[], ["negated"]],
      [["x"], []],
    ]);
    expect(await read(model)).toEqual([0, 0, 0, 0]);
    await write(model, 5, 1);
    await model.run([[6], [3], [0]]);
    expect(await read(model)).toEqual([0, 5, 0, 6]);
    expect(await model.signatures.fill.run({ x: [1, 2, 3, 4] })).toEqual({});
    expect(valuesOf((await write(model, 9, 0, 2)).y)).toEqual([-3]);
    expect(await read(model)).toEqual([9, -2, -3, -4]);
  });

  test("a run that fails after an update in place loses the state until a reset", async () => {
    const model = await open(cache(), { ...options, carry: "matching" });
    await expectError(write(model, 5, 1, 99), "run_failed", /GATHER/);
    await expectError(read(model), "state_lost", /reset/);
    await model.reset();
    await write(model, 2, 0);
    expect(await read(model)).toEqual([2, 0, 0, 0]);
  });

  test("a run that is refused, or times out before it writes, keeps the state", async () => {
    const model = await open(cache(), { ...options, carry: "matching" });
    await write(model, 5, 1);
    await expectError(write(model, 6, 2, 2, { timeoutMs: 0 }), "timeout", /./);
    await expectError(model.run([[1, 2], [0], [0]]), "invalid_input", /"x"/);
    expect(await read(model)).toEqual([0, 5, 0, 0]);
  });
});

test("a run that fails after it has computed a new value keeps the old one", async () => {
  const bytes = writeModel({
    tensors: {
      pick: { dtype: "int32", shape: [1] },
      a: scalar,
      b: scalar,
      y: scalar,
      one: { ...scalar, data: Float32Array.of(1) },
    },
    nodes: [
      { op: "ADD", inputs: ["a", "one"], outputs: ["b"] },
      { op: "GATHER", inputs: ["b", "pick"], outputs: ["y"] },
    ],
    inputs: ["pick", "a"],
    outputs: ["y", "b"],
  });
  const model = await open(bytes, { carry: { a: "b" } });
  expect(await add(model, 0)).toBe(1);
  await expectError(add(model, 9), "run_failed", /GATHER/);
  expect(await add(model, 0)).toBe(2);
});

test("a cache that is updated in place is held once", async () => {
  const bytes = 4 << 20;
  const model = await open(cache(bytes / 4), { carry: "matching" });
  for (const at of [0, 1, 2]) await write(model, at, at);
  expect(model.memory.arena).toBeGreaterThanOrEqual(bytes);
  expect(model.memory.arena).toBeLessThan(bytes * 1.01);
});

test("values may be handed on to each other, and an input may be one", async () => {
  const bytes = writeModel({
    tensors: { x: scalar, last: scalar, older: scalar, y: scalar },
    nodes: [{ op: "NEG", inputs: ["older"], outputs: ["y"] }],
    inputs: ["x", "last", "older"],
    outputs: ["y", "x", "last"],
  });
  const model = await open(bytes, { carry: { last: "x", older: "last" } });
  expect(await outputsOf(model, [[1]], [[2]], [[3]], [[4]])).toEqual([[-0], [-0], [-1], [-2]]);
});

test("an output that has a second name stays, and so does an input that is passed on", async () => {
  const bytes = writeModel([
    {
      tensors: { x: scalar, a: scalar, b: scalar },
      nodes: [{ op: "ADD", inputs: ["a", "x"], outputs: ["b"] }],
      inputs: ["x", "a"],
      outputs: ["b"],
      signature: { key: "add", inputs: { x: "x", sum: "a" }, outputs: { sum: "b", y: "b" } },
    },
    {
      tensors: { a: scalar },
      inputs: ["a"],
      outputs: ["a"],
      signature: { key: "peek", inputs: { sum: "a" }, outputs: { now: "a" } },
    },
  ]);
  const model = await open(bytes, { carry: "matching" });
  const { add: adding, peek } = model.signatures;
  expect([model, adding].map(namesOf)).toEqual([
    [["x"], ["b"]],
    [["x"], ["y"]],
  ]);
  expect(await outputsOf(adding, [[2]], [[3]])).toEqual([[2], [5]]);
  expect(await outputsOf(peek, [], [])).toEqual([[5], [5]]);
  expect([await add(model, 1), await outputsOf(peek, [])]).toEqual([6, [[6]]]);
});

test("a dynamic dimension follows the output", async () => {
  const list = { shape: [-1] };
  const bytes = writeModel({
    tensors: { x: scalar, a: list, b: list, y: list },
    nodes: [
      { op: "CONCATENATION", inputs: ["a", "x"], outputs: ["b"] },
      { op: "ABS", inputs: ["b"], outputs: ["y"] },
    ],
    inputs: ["x", "a"],
    outputs: ["y", "b"],
  });
  const model = await open(bytes, { carry: { a: "b" } });
  expect(await outputsOf(model, [[1]], [[2]])).toEqual([
    [0, 1],
    [0, 1, 2],
  ]);
  await model.reset();
  expect(await outputsOf(model, [[3]])).toEqual([[0, 3]]);
});

test("a convolution reads a value that moves between buffers", async () => {
  const image = { shape: [1, 1, 3, 1] };
  const options = ["Conv2DOptions", { padding: "SAME", stride_w: 1, stride_h: 1 }];
  const bytes = writeModel({
    tensors: {
      x: image,
      a: image,
      ones: { ...image, data: Float32Array.of(1, 1, 1) },
      bias: { ...scalar, data: Float32Array.of(0) },
      y: image,
      b: image,
    },
    nodes: [
      { op: "CONV_2D", inputs: ["a", "ones", "bias"], outputs: ["y"], options },
      { op: "ADD", inputs: ["y", "x"], outputs: ["b"] },
    ],
    inputs: ["x", "a"],
    outputs: ["y", "b"],
  });
  const model = await open(bytes, { carry: { a: "b" } });
  const x = [[1, 0, 0]];
  expect(await outputsOf(model, x, x, x, x)).toEqual([
    [0, 0, 0],
    [1, 1, 0],
    [3, 3, 1],
    [7, 8, 4],
  ]);
});

const quantised = (dtype, zero_point, scale = 1) => ({
  ...scalar,
  dtype,
  fields: { quantization: { scale: [scale], zero_point: [zero_point] } },
});

test.each([
  ["int8", -100],
  ["uint8", 128],
])("%s starts at its zero point", async (dtype, zero) => {
  const type = quantised(dtype, zero);
  const model = await open(runningSum({ x: type, sum_in: type, sum_out: type, y: type }), {
    carry: SUM,
  });
  expect([await add(model, zero + 2), await add(model, zero + 3)]).toEqual([zero + 2, zero + 5]);
});

test("intermediates are still given, and can be isolated", async () => {
  const model = await open(runningSum(), { carry: SUM, intermediates: "isolated" });
  expect(namesOf(model)).toEqual([
    ["x", "sum_out", "y"],
    ["y", "sum_out", "y"],
  ]);
  await model.run([[2], [0], [0]]);
  expect((await model.run([[3], [0], [0]])).map(valuesOf)).toEqual([[5], [5], [5]]);
});

test.each([
  [{}, "all", /carry must be "matching", or a record/],
  [{}, { sum_in: 1 }, /carry must be/],
  [{}, ["sum_in"], /carry must be/],
  [{}, { sum: "sum_out" }, /none of the model's inputs is named "sum"/],
  [{}, { sum_in: "x" }, /none of the model's outputs is named "x"/],
  [{ y: { ...scalar, name: "sum_out" } }, SUM, /several outputs are named "sum_out"/],
  [{ sum_out: { shape: [2] } }, SUM, /"sum_in" is float32 \[1\], but "sum_out" is float32 \[2\]/],
  [{ sum_out: { shape: [1, 1] } }, SUM, /but "sum_out" is float32 \[1, 1\]/],
  [{ sum_out: { ...scalar, dtype: "int32" } }, SUM, /but "sum_out" is int32/],
  [{ sum_in: quantised("int8", 0), sum_out: quantised("int8", 0, 2) }, SUM, /scale 1.*scale 2/],
])("refuses the tensors %j with %j", async (tensors, carry, message) => {
  await expectError(open(runningSum(tensors), { carry }), "invalid_input", message);
});

test("refuses an input that is carried under both of its names", async () => {
  const carry = { cache: "cache", old: "updated" };
  await expectError(open(cache(), { carry }), "invalid_input", /"old" is carried under two names/);
});

test("a pool takes a model that carries only for independent runs", async () => {
  const options = { size: 1, carry: SUM };
  await expectError(createPool(runningSum(), options), "unsupported", /independentRuns/);
  const pool = await createPool(runningSum(), { ...options, independentRuns: true });
  try {
    expect(namesOf(pool)).toEqual([["x"], ["y"]]);
    expect([await add(pool, 2), await add(pool, 3)]).toEqual([2, 3]);
  } finally {
    pool.dispose();
  }
});
