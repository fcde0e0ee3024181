import { expectAffineWorks, expectError, open, valuesOf } from "./support/expectations.mjs";
import { writeModel } from "./support/model-writer.mjs";
import { accumulator, affine, endlessIfTrue, identity, neighbourSums } from "./support/models.mjs";

const add = (model, amount) => model.runSync([[amount]])[0].data[0];

test.each([
  ["auto", "cpu"],
  ["cpu", "cpu"],
  ["reference", "reference"],
])("backend %s runs on %s", async (backend, chosen) => {
  const model = await open(affine(), { backend });
  expect(model.backend).toBe(chosen);
  await expectAffineWorks(model);
});

test("runSync needs a backend that was named", async () => {
  const model = await open(affine(), { backend: "auto" });
  await expectError(() => model.runSync([[1, 2, 3]]), "backend", /"cpu" or "reference"/);
});

test("describes its tensors", async () => {
  const quantization = { scale: [0.5, 0.25], zero_point: [-3, 4], quantized_dimension: 1 };
  const model = await open(
    identity({ name: "é", dtype: "int8", shape: [-1, 2], fields: { quantization } }),
  );
  expect(model.inputs).toEqual([
    {
      name: "é",
      index: 0,
      dtype: "int8",
      shape: [-1, 2],
      quantization: { scales: [0.5, 0.25], zeroPoints: [-3, 4], axis: 1 },
    },
  ]);
  expect((await open(identity({}))).outputs[0]).toMatchObject({ shape: [], unknownRank: true });
});

test("inputs are read at once, and outputs are the caller's own", async () => {
  const model = await open(affine());
  const input = Float32Array.of(1, 1, 1);
  const runs = [model.run(input), model.run(input.fill(2))];
  input.fill(NaN);
  model.dispose();
  const outputs = structuredClone((await Promise.all(runs)).flat());
  expect(outputs.map(valuesOf)).toEqual([
    [11, 12, 13],
    [12, 14, 16],
  ]);
  expect(outputs[0].data.buffer.byteLength).toBe(12);
});

test("signatures have names of their own, and share the model's state", async () => {
  const model = await open(accumulator());
  expect(Object.keys(model.signatures)).toEqual(["add"]);
  expect(model.signatures.constructor).toBeUndefined();
  expect(model.signatures.add.inputs[0].name).toBe("amount");
  expect(add(model, 1)).toBe(101);
  expect(valuesOf((await model.signatures.add.run({ amount: [2] })).total)).toEqual([103]);
});

test("overlapping runs and resets happen in order", async () => {
  const model = await open(accumulator());
  const calls = [model.run([[1]]), model.run([[2]]), model.reset(), model.run([[4]])];
  expect((await Promise.all(calls)).map((it) => it?.[0].data[0])).toEqual([
    101,
    103,
    undefined,
    104,
  ]);
});

test("a fork has state of its own, and outlives its parent", async () => {
  const parent = await open(accumulator());
  add(parent, 1);
  const fork = await parent.fork();
  expect([add(fork, 10), add(parent, 1)]).toEqual([110, 102]);
  parent.dispose();
  expect(add(fork, 10)).toBe(120);
  fork.dispose();
});

test("forks share the weights", async () => {
  const weightBytes = 256 * 256 * 4;
  const model = await open(neighbourSums(256));
  const before = model.memory;
  const forks = await Promise.all(Array.from({ length: 40 }, () => model.fork()));
  expect(before.file).toBeGreaterThan(weightBytes);
  expect(model.memory.packed).toBe(before.packed);
  expect(model.memory.heap - before.heap).toBeLessThan(10 * weightBytes);
  forks.forEach((fork) => fork.dispose());
});

test("every use after dispose is an error, and disposing again is not", async () => {
  const model = await open(accumulator());
  model[Symbol.dispose ?? Symbol.for("Symbol.dispose")]();
  model.dispose();
  for (const use of [
    () => model.run([[1]]),
    () => model.runSync([[1]]),
    () => model.signatures.add.run({ amount: [1] }),
    () => model.profile([[1]]),
    () => model.reset(),
    () => model.fork(),
    () => model.placement,
    () => model.memory,
  ]) {
    await expectError(use, "disposed", /after dispose/);
  }
});

test("a run that fails names its node, and the next one works", async () => {
  const model = await open(
    writeModel({
      tensors: {
        table: { shape: [2], data: Float32Array.of(5, 6) },
        index: { dtype: "int32", shape: [1] },
        y: { shape: [1] },
      },
      nodes: [{ op: "GATHER", inputs: ["table", "index"], outputs: ["y"] }],
      inputs: ["index"],
      outputs: ["y"],
    }),
  );
  await expectError(model.run([[2]]), "run_failed", /node 0 \(GATHER\).*"index"/);
  expect(valuesOf(model.runSync([[1]])[0])).toEqual([6]);
});

test("timeoutMs stops an endless loop", async () => {
  const model = await open(endlessIfTrue());
  await expectError(model.run([[true]], { timeoutMs: 20 }), "timeout", /20/);
  await expectError(model.run([[true]], { timeoutMs: -1 }), "invalid_input", /timeoutMs/);
  expect(valuesOf(model.runSync([[false]])[0])).toEqual([0]);
});

test("an aborted run does not start", async () => {
  const model = await open(accumulator());
  await expectError(model.run([[1]], { signal: AbortSignal.abort() }), "aborted", /Aborted/);
  expect(add(model, 0)).toBe(100);
});

describe("placement and profile", () => {
  const partlyConstant = writeModel({
    tensors: {
      c: { shape: [1], data: Float32Array.of(3) },
      minus: { shape: [1] },
      x: { shape: [-1] },
      y: { shape: [-1] },
    },
    nodes: [
      { op: "NEG", inputs: ["c"], outputs: ["minus"] },
      { op: "ATAN2", inputs: ["x", "minus"], outputs: ["y"] },
    ],
    inputs: ["x"],
    outputs: ["y"],
  });

  test("say what is folded, and which kernel runs the rest", async () => {
    const model = await open(partlyConstant);
    const running = {
      node: 1,
      op: "ATAN2",
      backend: "cpu",
      kernel: "plain",
      reason: expect.any(String),
    };
    expect(model.placement).toEqual([
      { subgraph: 0, node: 0, op: "NEG", backend: "folded" },
      { subgraph: 0, ...running },
    ]);
    const times = await model.profile(new Float32Array(100_000));
    expect(times).toMatchObject([{ node: 0, op: "NEG", backend: "folded", ms: 0 }, running]);
    expect(times[1].ms).toBeGreaterThan(0);
  });

  test("the reference backend folds nothing", async () => {
    const model = await open(partlyConstant, { backend: "reference" });
    expect(model.placement.map(({ backend }) => backend)).toEqual(["reference", "reference"]);
  });
});
