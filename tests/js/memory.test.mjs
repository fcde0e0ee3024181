// What a model holds, and what `model.memory` says of it.
import { open, valuesOf } from "./support/expectations.mjs";
import { writeModel } from "./support/model-writer.mjs";
import { affine } from "./support/models.mjs";
import { inNewProcess, saved } from "./support/scripts.mjs";

const MIB = 1 << 20;

/** Negates as many MiB. */
function negation(key, mib) {
  const list = { shape: [(mib * MIB) / 4] };
  return {
    tensors: { x: list, y: list },
    nodes: [{ op: "NEG", inputs: ["x"], outputs: ["y"] }],
    inputs: ["x"],
    outputs: ["y"],
    signature: { key, inputs: { x: "x" }, outputs: { y: "y" } },
  };
}

test("a signature takes its memory when it first runs, and `planned` says how much", async () => {
  const model = await open(writeModel([negation("small", 1), negation("large", 4)]));
  const inMib = () => [model.memory.arena, model.memory.planned].map((it) => Math.round(it / MIB));
  expect(inMib()).toEqual([0, 10]);
  await model.signatures.small.run(new Float32Array(MIB / 4));
  expect(inMib()).toEqual([2, 10]);
  await model.signatures.large.run(new Float32Array(MIB));
  expect(inMib()).toEqual([10, 10]);
});

test("an input that a signature leaves out is zeros, after a run that had no room for it", async () => {
  const list = { shape: [-1] };
  const bytes = writeModel({
    tensors: { a: list, b: list, y: list },
    nodes: [{ op: "ADD", inputs: ["a", "b"], outputs: ["y"] }],
    inputs: ["a", "b"],
    outputs: ["y"],
    signature: { key: "partial", inputs: { b: "b" }, outputs: { y: "y" } },
  });
  const model = await open(bytes, { maxMemoryBytes: MIB });
  await model.run([[7], [1]]);
  await expect(model.run([new Float32Array(MIB), [1]])).rejects.toMatchObject({ code: "limit" });
  expect(valuesOf((await model.signatures.partial.run([[1]]))[0])).toEqual([1]);
});

test.each([false, true])("with worker %s, JavaScript keeps no copy of the file", async (worker) => {
  const path = saved("padded.tflite", Buffer.concat([affine(), Buffer.alloc(24 * MIB)]));
  const { file, arrayBuffers } = await inNewProcess(
    async ({ load }, path, worker) => {
      const model = await load(path, { backend: "cpu", threads: 1, worker });
      for (let i = 0; i < 3; i++) {
        globalThis.gc();
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
      // A buffer that was moved to a worker counts for the thread that made it.
      return { ...process.memoryUsage(), ...model.memory };
    },
    [path, worker],
    ["--expose-gc"],
  );
  expect(file).toBeGreaterThan(24 * MIB);
  expect(arrayBuffers).toBeLessThan(4 * MIB);
});
