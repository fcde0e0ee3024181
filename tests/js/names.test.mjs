// A model with one signature answers to that signature's names too.
import { createPool } from "flatrun/node";
import { flatrunJson } from "../cli/support/command.mjs";
import { json } from "../cli/support/files.mjs";
import { expectError, open, valuesOf } from "./support/expectations.mjs";
import { writeModel } from "./support/model-writer.mjs";
import { saved } from "./support/scripts.mjs";

const pair = { dtype: "int32", shape: [2] };
const subtraction = (inputs, key = "serving_default") => ({
  tensors: { a: pair, b: pair, difference: pair },
  nodes: [{ op: "SUB", inputs: ["a", "b"], outputs: ["difference"] }],
  inputs: ["a", "b"],
  outputs: ["difference"],
  signature: { key, inputs, outputs: { logits: "difference" } },
});
// In another order than the subgraph's.
const NAMES = { mask: "b", input_ids: "a" };
const file = writeModel(subtraction(NAMES));
const given = { input_ids: [10, 20], mask: [1, 2] };
const nine = { dtype: "int32", shape: [2], data: Int32Array.of(9, 18) };

test.each([{}, { worker: true }])("run and profile take them, with %j", async (options) => {
  const model = await open(file, options);
  expect(await model.run(given)).toEqual({ logits: nine });
  expect(await model.run({ a: [10, 20], b: [1, 2] })).toEqual({ difference: nine });
  expect(await model.profile(given)).toMatchObject([{ op: "SUB" }]);
});

test("runSync, a fork and a pool take them", async () => {
  const fork = await (await open(file)).fork();
  const pool = await createPool(file, { size: 1 });
  const results = [fork.runSync(given), await pool.run(given)];
  fork.dispose();
  pool.dispose();
  expect(results).toEqual([{ logits: nine }, { logits: nine }]);
});

test("the command takes them, as arguments and in a record", async () => {
  const path = saved("subtraction.tflite", file);
  for (const args of [
    [json(JSON.stringify(given))],
    [json("[1, 2]"), `input_ids=${json("[10, 20]")}`],
  ]) {
    const { outputs } = await flatrunJson(["run", path, ...args]);
    expect(outputs).toMatchObject([{ name: "logits", data: [9, 18] }]);
  }
});

test("a mistake is explained by the names that were meant", async () => {
  const model = await open(file);
  await expectError(model.run({ input_ids: [1, 2] }), "invalid_input", /"mask" is missing/);
  await expectError(model.run({ a: [1, 2], mask: [1, 2] }), "invalid_input", /no input "mask"/);
  await expectError(model.run({ ids: [1, 2] }), "invalid_input", /"a", "b", or.*"input_ids"/);
});

test("of two signatures, neither is chosen", async () => {
  const model = await open(writeModel([subtraction(NAMES), subtraction(NAMES, "other")]));
  await expectError(model.run(given), "invalid_input", /no input "input_ids"/);
});

test("where the inputs' names are the same, both names of an output can be read", async () => {
  const model = await open(writeModel(subtraction({ a: "a", b: "b" })));
  const outputs = await model.run({ a: [10, 20], b: [1, 2] });
  expect(Object.keys(outputs)).toEqual(["difference"]);
  expect(outputs.logits).toEqual(nine);
});

test("tensor names win where the signature swaps them", async () => {
  const model = await open(writeModel(subtraction({ a: "b", b: "a" })));
  const outputs = await model.run({ a: [10, 20], b: [1, 2] });
  expect([outputs.difference, outputs.logits]).toEqual([nine, undefined]);
});

test("{ data } stays a tensor, though the signature has an input of that name", async () => {
  const signature = { key: "echo", inputs: { data: "x" }, outputs: { same: "x" } };
  const graph = { tensors: { x: pair }, inputs: ["x"], outputs: ["x"], signature };
  const model = await open(writeModel(graph));
  expect(await model.run({ data: nine.data })).toEqual([nine]);
  expect(await model.run({ data: nine })).toEqual({ same: nine });
});

test("a tokenizer's BigInt64Array feeds an int32 input, if its values fit", async () => {
  const model = await open(file);
  const run = (...ids) => model.run({ input_ids: BigInt64Array.from(ids), mask: [0, 0] });
  const { logits } = await run(-(2n ** 31n), 2n ** 31n - 1n);
  expect(valuesOf(logits)).toEqual([-(2 ** 31), 2 ** 31 - 1]);
  await expectError(run(0n, 2n ** 31n), "invalid_input", /element 1 is 2147483648, not a whole/);
});
