// Updates in place, and carried values that stay on the GPU between runs.
import { cache } from "../js/support/carrying.mjs";
import { writeModel } from "../js/support/model-writer.mjs";
import { graph } from "./support/graphs.mjs";
import { expectAgreement, inPage, newPage } from "./support/page.mjs";

const corner = (g, values) => g.input([values.length], { dtype: "int32", values });

test.each(["float32", "int8", "float16"])("DYNAMIC_UPDATE_SLICE of %s", (dtype) => {
  const model = graph((g) => {
    const update = (shape, at) =>
      g.op(
        "DYNAMIC_UPDATE_SLICE",
        [g.input([3, 12], { dtype }), g.input(shape, { dtype }), corner(g, at)],
        {},
        { dtype },
      );
    // Whole rows; a column; across three words; and corners that are moved to fit.
    return [
      update([2, 12], [1, 5]),
      update([3, 1], [0, 6]),
      update([2, 6], [-4, 3]),
      update([1, 5], [9, 99]),
    ];
  });
  return expectAgreement(model, 0);
});

test("a float16 cache is rounded as on the CPU: ties, subnormals and overflow", () => {
  const ties = [1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 ** -25, 3 * 2 ** -25, 2 ** -14 - 2 ** -25];
  const values = [...ties, 0.1, -1e-6, 1e-30, 65519, 65520, -1e9, NaN];
  const half = { dtype: "float16" };
  const model = graph((g) => {
    const update = g.op("CAST", [g.input([1, 12], { values })], {}, half);
    const cache = g.op(
      "DYNAMIC_UPDATE_SLICE",
      [g.input([2, 12], half), update, corner(g, [1, 0])],
      {},
      half,
    );
    return g.op("CAST", [cache]);
  });
  return expectAgreement(model, 0);
});

test("an operand that is read elsewhere, or constant, is left as it was", () => {
  const model = graph((g) => {
    const [x, y] = [g.input([2, 5]), g.op("NEG", [g.input([2, 5])])];
    const updated = (operand) =>
      g.op("DYNAMIC_UPDATE_SLICE", [operand, g.input([1, 2]), corner(g, [1, 2])]);
    return [g.op("SUB", [x, updated(x)]), y, updated(y), updated(updated(g.constant([2, 5])))];
  });
  return expectAgreement(model, 0);
});

/** Puts x at `at`, and gives the cache's sum. The GPU leaves an int64 past 32 bits to the CPU. */
const summedCache = (size) => {
  const [list, one] = [{ shape: [size] }, { shape: [1] }];
  return writeModel({
    tensors: {
      old: list,
      x: { dtype: "int64", shape: [1] },
      at: { dtype: "int32", shape: [1] },
      axes: { dtype: "int32", shape: [1], data: Int32Array.of(0) },
      real: one,
      updated: list,
      y: { shape: [] },
    },
    nodes: [
      { op: "CAST", inputs: ["x"], outputs: ["real"] },
      { op: "DYNAMIC_UPDATE_SLICE", inputs: ["old", "real", "at"], outputs: ["updated"] },
      { op: "SUM", inputs: ["updated", "axes"], outputs: ["y"] },
    ],
    inputs: ["old", "x", "at"],
    outputs: ["updated", "y"],
  });
};
const CARRY = { carry: { old: "updated" } };

test("a cache crosses once, a fork has its own, and a reset clears it", async () => {
  const result = await inPage(
    async ({ onGpu, callsOf }, bytes, options) => {
      const model = await onGpu(bytes, options);
      const put = async (it, x, at) => (await it.run([[x], [at]]))[0].data[0];
      const sums = [await put(model, 1, 0)];
      const fork = await model.fork();
      let mappings;
      const writes = await callsOf(GPUQueue, "writeBuffer", async () => {
        mappings = await callsOf(GPUBuffer, "mapAsync", async () => {
          sums.push(await put(model, 2, 999));
        });
      });
      sums.push(await put(fork, 50, 3), await put(model, 4, 0));
      await model.reset();
      sums.push(await put(model, 7, 1), await put(fork, 1, 4));
      const written = writes.map(({ args }) => args[2].byteLength);
      return { sums, written, read: mappings.map(({ args }) => args[2]) };
    },
    summedCache(1000),
    CARRY,
  );
  // What is read is the fault flag and the sum.
  expect(result).toEqual({ sums: [1, 3, 50, 6, 7, 51], written: [8, 4], read: [8] });
});

test("a run that the CPU has to do gets the cache, and gives it back", async () => {
  const sums = await inPage(
    async ({ onGpu }, bytes, options) => {
      const model = await onGpu(bytes, options);
      const sums = [];
      for (const [at, x] of [2 ** 20, 2 ** 33, 2 ** 21, 2 ** 34, 2 ** 22].entries()) {
        sums.push((await model.run([[x], [at]]))[0].data[0] / 2 ** 20);
      }
      return sums;
    },
    summedCache(8),
    CARRY,
  );
  expect(sums).toEqual([1, 8193, 8195, 24579, 24583]);
});

test("signatures that read or replace a cache see what another has written", async () => {
  const seen = await inPage(async ({ onGpu }, bytes) => {
    const { write, read, fill } = (await onGpu(bytes, { carry: "matching" })).signatures;
    const put = (x, at) => write.run({ x: [x], at: [at], pick: [0] });
    const all = async () => String((await read.run({})).negated.data);
    await put(5, 1);
    const first = await all();
    await fill.run({ x: [1, 2, 3, 4] });
    await put(6, 2);
    return [first, await all()];
  }, cache());
  expect(seen).toEqual(["0,-5,0,0", "1,2,-6,4"]);
});

test("under auto a cache that is lost with its device is an error, until a reset", async () => {
  const result = await (
    await newPage()
  )(
    async ({ load, passForHardware, failureOf }, { bytes }) => {
      passForHardware();
      const model = await load(bytes, { carry: { t0: "t3" }, threads: 1 });
      const put = async (at) =>
        (await model.run([new Float32Array(4096).fill(1), [at, 0]]))[0].data[0];
      const before = [await put(0), await put(1)];
      model.device.destroy();
      const failures = [await failureOf(put(2)), await failureOf(put(2))];
      await model.reset();
      return [model.backend, ...before, ...failures, await put(0)];
    },
    graph((g) => {
      const shape = [256, 4096];
      const operands = [g.input(shape, { values: [] }), g.input([1, 4096]), corner(g, [0, 0])];
      const updated = g.op("DYNAMIC_UPDATE_SLICE", operands, {}, { shape });
      const products = g.op("FULLY_CONNECTED", [updated, updated], {}, { shape: [256, 256] });
      return [updated, g.op("SUM", [products, g.ints([0, 1])])];
    }),
  );
  const lost = expect.stringMatching(/^state_lost/);
  expect(result).toEqual(["webgpu", 4096, 4 * 4096, lost, lost, 4096]);
});
