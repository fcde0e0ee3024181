// What the stand-ins do that the real packages cannot be asked, or refuse.
import { join } from "node:path";
import { load } from "flatrun";
import { loadAndCompile, loadLiteRt, loadModelAndWeights, Tensor } from "flatrun/litert";
import { expectError } from "../js/support/expectations.mjs";
import { writeModel } from "../js/support/model-writer.mjs";
import { folder, inNewProcess } from "../js/support/scripts.mjs";
import "./models.mjs";

const pathOf = (name) => join(folder, `${name}.tflite`);

describe("flatrun/litert", () => {
  test("its errors are FlatrunErrors", async () => {
    await expectError(() => loadAndCompile(pathOf("affine")), "backend", /loadLiteRt\(\) first/);
    await loadLiteRt("ignored");
    await expectError(
      loadAndCompile(pathOf("long")),
      "unsupported",
      /"x", int64.*"flatrun" itself/,
    );
    await expectError(
      loadAndCompile(pathOf("affine"), { accelerator: "webgpu" }),
      "backend",
      /no WebGPU/,
    );
    const misspelt = loadAndCompile(pathOf("affine"), { accelerator: "gpu" });
    await expectError(misspelt, "invalid_input", /wasm, webgpu or webnn, not gpu/);
    await expectError(() => new Tensor(new Int32Array(4), [-2, -2]), "invalid_input", /shape/);
  });

  test("it resizes dynamic inputs, on the main entry's runtime", async () => {
    const neighbour = await load(pathOf("affine"));
    const model = await loadAndCompile(pathOf("affine"), { cpuOptions: { numThreads: 1.5 } });
    const rows = neighbour.memory.heap / 4;
    const [y] = await model.run(new Tensor(new Float32Array(rows * 3).fill(1), [rows, 3]));
    expect([...y.toTypedArray().subarray(-3)]).toEqual([11, 12, 13]);
    expect(neighbour.memory.heap).toBeGreaterThan(rows * 12);
    model.delete();
    neighbour.dispose();
  });

  test("it streams external weights", async () => {
    const pair = { shape: [2] };
    const file = writeModel(
      {
        tensors: { x: pair, bias: { ...pair, fields: { external_buffer: 7 } }, y: pair },
        nodes: [{ op: "ADD", inputs: ["x", "bias"], outputs: ["y"] }],
        inputs: ["x"],
        outputs: ["y"],
      },
      {
        external_buffer_groups: [{ name: "weights.bin" }],
        external_buffers: [{ id: 7, offset: 4, length: 8 }],
      },
    );
    const model = await loadModelAndWeights(file, new Blob([Float32Array.of(0, 10, 20)]).stream());
    const [y] = await model.run(new Tensor(Float32Array.of(1, 2)));
    expect([...(await y.data())]).toEqual([11, 22]);
    model.delete();
  });
});

test("flatrun/litert lets go of a model that is dropped, and unloads one that is held", async () => {
  const outcome = await inNewProcess(
    async (_, path) => {
      const { loadAndCompile, loadLiteRt, unloadLiteRt } = await import("flatrun/litert");
      await loadLiteRt();
      const dropped = await loadAndCompile(path).then((model) => new WeakRef(model));
      const held = await loadAndCompile(path);
      await new Promise((resolve) => setTimeout(resolve));
      globalThis.gc();
      unloadLiteRt();
      return [dropped.deref() === undefined, held.deleted];
    },
    [pathOf("affine")],
    ["--expose-gc"],
  );
  expect(outcome).toEqual([true, true]);
});

test("flatrun/tfjs resizes, takes int64, has execute, and never wraps an output", async () => {
  const result = await inNewProcess(async ({ FlatrunError }, ...paths) => {
    const tf = await import("@tensorflow/tfjs-core");
    await import("@tensorflow/tfjs-backend-cpu");
    tf.env().set("IS_TEST", true);
    const { loadTFLiteModel } = await import("flatrun/tfjs");
    const [identity, sums, unsigned] = await Promise.all(paths.map((it) => loadTFLiteModel(it)));
    const pair = tf.tensor([[3, 4]]);
    return [
      identity.predict(tf.tensor([-1, 2, 3], [3], "int32")).arraySync(),
      sums.execute([pair, pair], "sum").arraySync(),
      await loadTFLiteModel("missing").catch((error) => error instanceof FlatrunError),
      await (async () => unsigned.predict(tf.tensor([-1], [1], "int32")))().catch(String),
    ];
  }, ["long", "arithmetic", "unsigned"].map(pathOf));
  expect(result).toEqual([[-1, 2, 3], [[6, 8]], true, expect.stringMatching(/holds 4294967295/)]);
});
