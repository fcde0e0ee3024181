// What a run that ends early does to a model's state.
import { load } from "flatrun";
import { writeModel } from "./support/model-writer.mjs";

const scalar = { shape: [1] };
const handle = { dtype: "resource", shape: [] };
const constant = (value) => ({ ...scalar, data: Float32Array.of(value) });
const openTotal = {
  op: "VAR_HANDLE",
  inputs: [],
  outputs: ["handle"],
  options: ["VarHandleOptions", { shared_name: "total" }],
};
const callOnce = {
  op: "CALL_ONCE",
  inputs: [],
  outputs: [],
  options: ["CallOnceOptions", { init_subgraph_index: 1 }],
};
const read = { op: "READ_VARIABLE", inputs: ["handle"], outputs: ["before"] };
const add = { op: "ADD", inputs: ["before", "one"], outputs: ["y"] };
const assign = (value) => ({ op: "ASSIGN_VARIABLE", inputs: ["handle", value], outputs: [] });
const readBack = { ...read, outputs: ["after"] };
/** Follows whatever writes `y`, and fails unless the model's input is 0. */
const mayFail = { op: "GATHER", inputs: ["y", "index"], outputs: ["picked"] };

/** These nodes, after one that sets the variable "total" to 100 once. */
const modelOf = (nodes, tensors = {}) =>
  writeModel([
    {
      tensors: {
        index: { dtype: "int32", shape: [1] },
        handle,
        one: constant(1),
        before: scalar,
        after: scalar,
        y: scalar,
        picked: scalar,
        ...tensors,
      },
      nodes: [callOnce, openTotal, ...nodes],
      inputs: ["index"],
      outputs: ["y", "picked"],
    },
    {
      tensors: { handle, start: constant(100) },
      nodes: [openTotal, assign("start")],
      inputs: [],
      outputs: [],
    },
  ]);

/** The first output, or the error's code, of a run that succeeds (0) or fails (1), or a reset. */
async function outcomes(bytes, moves, options) {
  const model = await load(bytes, options);
  const seen = [];
  for (const move of moves) {
    if (move === "reset") await model.reset();
    else {
      const run = model.run([[move]]).then(([y]) => y.data[0]);
      seen.push(await run.catch(({ code }) => code));
    }
  }
  model.dispose();
  return seen;
}

describe.each(["cpu", "reference"])("on %s, a run that fails", (backend) => {
  const counter = modelOf([read, add, assign("y"), readBack, mayFail]);

  test("after it has overwritten a variable loses the state until a reset", async () => {
    const seen = await outcomes(counter, [0, 1, 0, 0, "reset", 0], { backend });
    expect(seen).toEqual([101, "run_failed", "state_lost", "state_lost", 101]);
  });

  test("as the first run is undone", async () => {
    expect(await outcomes(counter, [1, 0, 0], { backend })).toEqual(["run_failed", 101, 102]);
  });

  test("before it writes leaves the state as it was", async () => {
    const failFirst = { ...mayFail, inputs: ["one", "index"] };
    const bytes = modelOf([failFirst, read, { ...add, inputs: ["before", "picked"] }, assign("y")]);
    expect(await outcomes(bytes, [0, 1, 0], { backend })).toEqual([101, "run_failed", 102]);
  });

  test.each([
    ["only CALL_ONCE writes", [read, add, mayFail], 101],
    ["each run writes before it reads", [assign("one"), read, add, mayFail], 2],
  ])("does no harm to a variable that %s", async (_, nodes, y) => {
    expect(await outcomes(modelOf(nodes), [0, 1, 0], { backend })).toEqual([y, "run_failed", y]);
  });

  test("after it has written a variable tensor loses the state", async () => {
    const square = { shape: [1, 1], data: Float32Array.of(1) };
    const cell = { op: "RNN", inputs: ["square", "square", "square", "one", "state"] };
    const bytes = modelOf([{ ...cell, outputs: ["y"] }, mayFail], {
      square,
      y: { shape: [1, 1] },
      state: { shape: [1, 1], fields: { is_variable: true } },
    });
    const seen = await outcomes(bytes, [0, 0, 1, 0, "reset", 0], { backend });
    expect(seen).toEqual([2, 4, "run_failed", "state_lost", 2]);
  });

  test("leaves a random stream where it was", async () => {
    const options = ["RandomOptions", { seed: 7 }];
    const draw = { op: "RANDOM_UNIFORM", inputs: ["size"], outputs: ["y"], options };
    const size = { dtype: "int32", shape: [1], data: Int32Array.of(1) };
    const bytes = modelOf([draw, mayFail], { size });
    const [first, second] = await outcomes(bytes, [0, 0], { backend });
    expect(second).not.toBe(first);
    expect(await outcomes(bytes, [0, 1, 0], { backend })).toEqual([first, "run_failed", second]);
  });

  test("after a custom operator with state has run loses the state", async () => {
    const Count = () => {
      let count = 0;
      return { run: () => [[++count]], reset: () => (count = 0) };
    };
    const bytes = modelOf([{ op: "Count", inputs: [], outputs: ["y"] }, mayFail]);
    const seen = await outcomes(bytes, [0, 1, 0, "reset", 0], { backend, customOps: { Count } });
    expect(seen).toEqual([1, "run_failed", "state_lost", 1]);
  });
});

test("a run whose outputs are refused has not silently taken its frame", async () => {
  const size = { dtype: "int32", shape: [1] };
  const bytes = writeModel([
    {
      tensors: {
        size,
        handle,
        one: constant(1),
        before: scalar,
        y: scalar,
        filled: { shape: [-1] },
      },
      nodes: [
        ...[callOnce, openTotal, read, add, assign("y")],
        { op: "BROADCAST_TO", inputs: ["y", "size"], outputs: ["filled"] },
      ],
      inputs: ["size"],
      outputs: Array(8).fill("filled"),
    },
    {
      tensors: { handle, start: constant(100) },
      nodes: [openTotal, assign("start")],
      inputs: [],
      outputs: [],
    },
  ]);
  const seen = await outcomes(bytes, [1, 2 ** 16, 1], { maxMemoryBytes: 2 ** 20 });
  expect(seen).toEqual([101, "limit", "state_lost"]);
});
