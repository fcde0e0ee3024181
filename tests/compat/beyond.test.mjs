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

  test("tensors that reuse memory never see each other's values, or the caller's", async () => {
    const model = await loadAndCompile(pathOf("affine"));
    const values = new Float32Array(30_000);
    const runs = [1, 2, 3].map((value) => {
      const input = new Tensor(values.fill(value), [10_000, 3]);
      values.fill(NaN);
      const run = model.run(input);
      input.delete();
      return run;
    });
    const outputs = (await Promise.all(runs)).flat();
    const [moved, copied] = [await outputs[0].moveTo("wasm"), await outputs[1].copyTo("wasm")];
    const read = outputs[2].toTypedArray();
    for (const output of outputs) {
      output.delete();
      new Tensor(values);
    }
    const lasts = [moved.toTypedArray(), copied.toTypedArray(), read].map((it) => it.at(-1));
    expect(lasts).toEqual([13, 16, 19]);
    model.delete();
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

test("flatrun/tfjs resizes, takes int64, has execute, and never wraps an integer", async () => {
  const result = await inNewProcess(async ({ FlatrunError }, ...paths) => {
    const tf = await import("@tensorflow/tfjs-core");
    await import("@tensorflow/tfjs-backend-cpu");
    tf.env().set("IS_TEST", true);
    const { loadTFLiteModel } = await import("flatrun/tfjs");
    const [identity, sums, unsigned, bytes, widened] = await Promise.all(
      paths.map((it) => loadTFLiteModel(it)),
    );
    const pair = tf.tensor([[3, 4]]);
    const attempt = (model, values) =>
      (async () => model.predict(tf.tensor(values, undefined, "int32")))().catch(String);
    return [
      identity.predict(tf.tensor([-1, 2, 3], [3], "int32")).arraySync(),
      sums.execute([pair, pair], "sum").arraySync(),
      await loadTFLiteModel("missing").catch((error) => error instanceof FlatrunError),
      await attempt(unsigned, [-1]),
      await attempt(bytes, [[0, 255, 256]]),
      await attempt(widened, [-1]),
    ];
  }, ["long", "arithmetic", "unsigned", "bytes", "widened"].map(pathOf));
  expect(result).toEqual([
    [-1, 2, 3],
    [[6, 8]],
    true,
    expect.stringMatching(/element 0 is -1, not a whole number from 0/),
    expect.stringMatching(/element 2 is 256, not a whole number from 0 to 255/),
    expect.stringMatching(/holds 4294967295/),
  ]);
});
