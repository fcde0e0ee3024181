// A signature that cannot run spoils no other.
import { load } from "flatrun";
import { writeModel } from "./support/model-writer.mjs";

const graph = (op, key, { dtype, options, output = "y" } = {}) => ({
  tensors: { x: { dtype, shape: [1] }, y: { dtype, shape: [1] }, stale: { shape: [1] } },
  nodes: [{ op, inputs: ["x"], outputs: ["y"], options }],
  inputs: ["x"],
  outputs: ["y"],
  signature: key && { key, inputs: { x: "x" }, outputs: { y: output } },
});
const failure = (code, text) => ({ code, message: expect.stringContaining(text) });

test("one that names a stale tensor fails when it is run", async () => {
  const model = await load(writeModel(graph("NEG", "old", { output: "stale" })));
  expect((await model.run([[2]]))[0].data[0]).toBe(-2);
  await expect(model.signatures.old.run({ x: [2] })).rejects.toMatchObject(
    failure("invalid_model", 'signature "old": "y" is tensor 2, which is no output'),
  );
  model.dispose();
});

const call = { options: ["CallOptions", { subgraph: 2 }] };

describe.each([
  ["a missing operator", [graph("Absent", "bad")], "does not have: Absent"],
  ["one that it calls", [graph("CALL", "bad", call), graph("Absent")], "does not have: Absent"],
  ["a type that is not supported", [graph("SQRT", "bad", { dtype: "uint32" })], "is uint32"],
])("one that needs %s", (_, [bad, ...callees], text) => {
  test.each([0, 1])("fails when it is run, as subgraph %d", async (index) => {
    const model = await load(
      writeModel([graph("NEG", "good")].toSpliced(index, 0, bad).concat(callees)),
    );
    await expect(model.signatures.bad.run({ x: [1] })).rejects.toMatchObject(
      failure("unsupported", text),
    );
    await model.reset();
    expect((await model.signatures.good.run({ x: [2] })).y.data[0]).toBe(-2);
    expect(model.placement.find(({ subgraph }) => subgraph === index).reason).toContain(
      "cannot run",
    );
    model.dispose();
  });

  test("fails the load if nothing else can run", async () => {
    await expect(load(writeModel([bad, graph("NEG"), ...callees]))).rejects.toMatchObject(
      failure("unsupported", text),
    );
  });
});
