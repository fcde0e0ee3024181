import { pathToFileURL } from "node:url";
import { expectError, open, valuesOf } from "./support/expectations.mjs";
import { writeFlexBuffer, writeModel } from "./support/model-writer.mjs";
import { affine, unary } from "./support/models.mjs";
import { saved } from "./support/scripts.mjs";

const VECTOR = { shape: [-1] };
const sameShapes = (shapes) => shapes;
const withOp = (Op, bytes = unary("Op", VECTOR)) => open(bytes, { customOps: { Op } });

/** y = -Op(x), so that what follows has to see the operator's shape. */
const negated = writeModel({
  tensors: { x: VECTOR, between: VECTOR, y: VECTOR },
  nodes: [
    { op: "Op", inputs: ["x"], outputs: ["between"], customOptions: writeFlexBuffer({ by: 3 }) },
    { op: "NEG", inputs: ["between"], outputs: ["y"] },
  ],
  inputs: ["x"],
  outputs: ["y"],
});

test("with prepare, it follows resizes", async () => {
  const model = await withOp(
    ({ options }) => ({
      prepare: sameShapes,
      run: ([x]) => [{ ...x, data: x.data.map((value) => value * options.by) }],
    }),
    negated,
  );
  expect(valuesOf(model.runSync([[1, 2]])[0])).toEqual([-3, -6]);
  expect(valuesOf(model.runSync([[1, 2, 3]])[0])).toEqual([-3, -6, -9]);
});

test("without prepare, its output shapes may depend on data", async () => {
  const model = await withOp(
    () => ({ run: ([x]) => [x.data.filter((value) => value > 0)] }),
    negated,
  );
  expect(valuesOf(model.runSync([[1, -2, 3]])[0])).toEqual([-1, -3]);
  expect(valuesOf(model.runSync([[-1, 2, -3]])[0])).toEqual([-2]);
});

test.each([sameShapes, undefined])("it takes and gives strings", async (prepare) => {
  const run = ([x]) => [{ ...x, data: x.data.map((text) => text.repeat(2)) }];
  const model = await withOp(
    () => ({ prepare, run }),
    unary("Op", { dtype: "string", shape: [-1] }),
  );
  expect(model.runSync([["a", "éb"]])[0].data).toEqual(["aa", "ébéb"]);
});

const MAP = JSON.parse('{"a": -1, "b": [0.5, true, null, "é"], "c": {"d": []}, "__proto__": 7}');
// A vector whose one element is the vector itself.
const CYCLE = Uint8Array.of(1, 0, 40, 2, 40, 1);
const STRUCT = Uint8Array.of(1, 0, 0, 0, 2, 0, 0, 0);

test.each([
  ["a map", writeFlexBuffer(MAP), MAP],
  ["no options", undefined, {}],
  ["a raw struct", STRUCT, STRUCT],
  ["an endless FlexBuffer", CYCLE, CYCLE],
])("it is told of its node: %s", async (_, bytes, options) => {
  const nodes = [];
  const Op = (node) => nodes.push(node) && { run: sameShapes };
  await withOp(Op, unary("Op", VECTOR, { dtype: "int8", shape: [2] }, bytes));
  expect(nodes).toEqual([
    {
      options,
      inputs: [{ name: "x", index: 0, dtype: "float32", shape: [-1] }],
      outputs: [{ name: "y", index: 1, dtype: "int8", shape: [2] }],
    },
  ]);
});

test("each fork has its own instance, which reset reaches", async () => {
  const model = await withOp(() => {
    let runs = 0;
    return { run: () => [[++runs]], reset: () => (runs = 0) };
  });
  const fork = await model.fork();
  const count = (runner) => runner.runSync([[0]])[0].data[0];
  expect([count(model), count(model), count(fork)]).toEqual([1, 2, 1]);
  await model.reset();
  expect([count(model), count(fork)]).toEqual([1, 2]);
  fork.dispose();
});

test("it takes precedence over a built-in custom op, and may come from a module", async () => {
  const module = saved("ops.mjs", "export default { Mfcc: () => ({ run: () => [[42]] }) };");
  const model = await open(unary("Mfcc", VECTOR), { customOps: pathToFileURL(module) });
  expect(valuesOf(model.runSync([[0]])[0])).toEqual([42]);
});

test("a throw becomes the cause, wherever it is", async () => {
  const cause = new Error("boom");
  const fail = () => {
    throw cause;
  };
  const fixed = unary("Op", { shape: [1] });
  for (const attempt of [
    () => withOp(fail),
    () => withOp(() => ({ prepare: fail, run: fail }), fixed),
    async () => (await withOp(() => ({ run: fail }))).run([[1]]),
    async () => (await withOp(() => ({ run: fail, reset: fail }))).reset(),
  ]) {
    expect((await expectError(attempt, "run_failed", /Op.*boom/)).cause).toBe(cause);
  }
});

test.each([
  [undefined, /Array of 1/],
  [[], /Array of 1/],
  [[Int32Array.of(1)], /given Int32Array/],
  [[[1, 2]], /2 values/],
  [[{ data: [1], shape: [1, 1] }], /run gave \[1,1\], but prepare \[1\]/],
])("the result %o is refused, and the next run works", async (result, message) => {
  const results = [result, [[5]]];
  const model = await withOp(() => ({ prepare: sameShapes, run: () => results.shift() }));
  await expectError(model.run([[1]]), "run_failed", message);
  expect(valuesOf(model.runSync([[1]])[0])).toEqual([5]);
});

test("it may run another model", async () => {
  const inner = await open(affine());
  const model = await withOp(() => ({ run: ([x]) => [inner.runSync(x.data)[0].data] }), negated);
  expect(valuesOf(model.runSync([[1, 1, 1]])[0])).toEqual([-11, -12, -13]);
});

describe("calls made while the model runs", () => {
  /** Calls `during` in the first run of a model that passes its input on. */
  async function interrupt(during) {
    const seen = [];
    let outcome;
    const run = ([x]) => {
      if (seen.push(x.data[0]) === 1) outcome = during(model);
      return [x];
    };
    const model = await withOp(() => ({ run, reset: () => seen.push("reset") }));
    expect(valuesOf(model.runSync([[0]])[0])).toEqual([0]);
    return { model, seen, outcome };
  }

  test("wait their turn, with their inputs as they were", async () => {
    const input = Float32Array.of(1);
    const { model, seen, outcome } = await interrupt((running) => [
      running.run(input),
      running.reset(),
      running.run(input.fill(2)),
    ]);
    await Promise.all([
      expectError(() => model.runSync([[9]]), "busy", /running/),
      model.run(input.fill(3)),
      ...outcome,
    ]);
    expect(seen).toEqual([0, 1, "reset", 2, 3]);
  });

  test("can be aborted", async () => {
    const controller = new AbortController();
    const { seen, outcome } = await interrupt((running) => {
      const runs = [running.run([[1]], controller), running.run([[2]])];
      controller.abort();
      return Promise.allSettled(runs);
    });
    expect((await outcome)[0].reason.code).toBe("aborted");
    expect(seen).toEqual([0, 2]);
  });

  test("are rejected by dispose, which lets the run finish", async () => {
    const { model, seen, outcome } = await interrupt((running) => {
      const waiting = expectError(running.run([[1]]), "disposed", /waited/);
      running.dispose();
      return waiting;
    });
    await outcome;
    await expectError(model.run([[1]]), "disposed", /dispose/);
    expect(seen).toEqual([0]);
  });
});
