// What a run that ends early on the GPU does to a model's state.
import { runningSum } from "../js/support/carrying.mjs";
import { writeModel } from "../js/support/model-writer.mjs";
import { newPage } from "./support/page.mjs";

const row = { shape: [1, 1] };
const one = { ...row, data: Float32Array.of(1) };

/** state += -x, on the CPU, between nodes of the GPU. It gives -state, which is the sum of all x. */
const SUMS = {
  tensors: {
    x: row,
    negated: row,
    one,
    zero: { shape: [1], data: Float32Array.of(0) },
    state: { ...row, fields: { is_variable: true } },
    total: row,
    y: row,
  },
  nodes: [
    { op: "NEG", inputs: ["x"], outputs: ["negated"] },
    { op: "RNN", inputs: ["negated", "one", "one", "zero", "state"], outputs: ["total"] },
    { op: "NEG", inputs: ["total"], outputs: ["y"] },
  ],
  inputs: ["x"],
  outputs: ["y"],
};
const bytes = writeModel(SUMS);

test.each([
  ["before the state is written keeps it", "first submit", 2],
  ["after the state is written loses it", "second submit", "state_lost"],
  ["while its outputs are handed over loses the state", "outputs", "state_lost"],
])("a run that fails %s", async (_, when, next) => {
  const inPage = await newPage();
  const seen = await inPage(
    async ({ onGpu }, bytes, when) => {
      const model = await onGpu(bytes);
      const add = (options) =>
        model.run([[1]], options).then(
          ([y]) => y.data[0],
          ({ code }) => code,
        );
      const seen = [await add()];
      // Each of those steps opens one scope for memory, and a wait none. The hand-over comes last.
      let scopes = ["first submit", "second submit", "outputs"].indexOf(when);
      model.device.pushErrorScope = function (filter) {
        GPUDevice.prototype.pushErrorScope.call(this, filter);
        if (filter === "out-of-memory" && scopes-- === 0) this.createBuffer({ size: 4, usage: 0 });
      };
      seen.push(await add({ outputs: "gpu" }), await add());
      await model.reset();
      return [...seen, await add()];
    },
    bytes,
    when,
  );
  expect(seen).toEqual([1, "backend", next, 1]);
});

test("a run that times out on the GPU has not counted", async () => {
  const inPage = await newPage();
  const seen = await inPage(async ({ onGpu, failureOf }, bytes) => {
    const model = await onGpu(bytes);
    await model.run([[1]]);
    const late = failureOf(model.run([[1]], { timeoutMs: 50 }));
    for (const end = performance.now() + 100; performance.now() < end;);
    return [await late, (await model.run([[1]]))[0].data[0]];
  }, bytes);
  expect(seen).toEqual([expect.stringMatching(/^timeout/), 2]);
});

test("auto keeps the state when it loses its device during a run", async () => {
  const square = { shape: [512, 512] };
  const heavy = writeModel({
    tensors: { ...SUMS.tensors, a: square, product: square },
    nodes: [{ op: "FULLY_CONNECTED", inputs: ["a", "a"], outputs: ["product"] }, ...SUMS.nodes],
    inputs: ["x", "a"],
    outputs: ["y", "product"],
  });
  const inPage = await newPage();
  const seen = await inPage(async ({ load, passForHardware }, bytes) => {
    passForHardware();
    const model = await load(bytes);
    const add = async () => (await model.run([[1], new Float32Array(512 * 512)]))[0].data[0];
    const [first, running] = [await add(), add()];
    model.device.destroy();
    return [model.backend, first, await running, await add(), await add()];
  }, heavy);
  expect(seen).toEqual(["webgpu", 1, 2, 3, 4]);
});

test("a carried value goes through the GPU from run to run, and a failed run keeps it", async () => {
  const inPage = await newPage();
  const seen = await inPage(async ({ load, failureOf }, bytes) => {
    const model = await load(bytes, { backend: "webgpu", carry: { sum_in: "sum_out" } });
    const add = async (x) => (await model.run([[x]]))[0].data[0];
    const sums = [await add(2), await add(3)];
    await model.run([[4]], { outputs: "gpu" });
    const late = failureOf(model.run([[100]], { timeoutMs: 50 }));
    for (const end = performance.now() + 100; performance.now() < end;);
    const failure = await late;
    sums.push(await add(1));
    await model.reset();
    return [model.placement[0].backend, failure, ...sums, await add(7)];
  }, runningSum());
  expect(seen).toEqual(["webgpu", expect.stringMatching(/^timeout/), 2, 5, 10, 7]);
});

test("an output that is also carried can be a GpuTensor", async () => {
  const twoNames = writeModel({
    tensors: { x: row, a: row, b: row },
    nodes: [{ op: "ADD", inputs: ["a", "x"], outputs: ["b"] }],
    inputs: ["x", "a"],
    outputs: ["b"],
    signature: { key: "add", inputs: { x: "x", sum: "a" }, outputs: { sum: "b", y: "b" } },
  });
  const inPage = await newPage();
  const seen = await inPage(async ({ load, readBack }, bytes) => {
    const model = await load(bytes, { backend: "webgpu", carry: "matching" });
    await model.run([[2]]);
    const [sum] = await model.run([[1]], { outputs: "gpu" });
    const [kept] = await readBack(model.device, sum, Float32Array, 1);
    return [kept, (await model.run([[3]]))[0].data[0]];
  }, twoNames);
  expect(seen).toEqual([3, 6]);
});
