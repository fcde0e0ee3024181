// How work reaches the GPU and its results come back: copies, batches, waiting, and stopping.
import { affine } from "../js/support/models.mjs";
import { graph } from "./support/graphs.mjs";
import { inPage, newPage } from "./support/page.mjs";

/** 600 dispatches. */
const LONG = graph((g) => {
  let x = g.input([1, 8]);
  for (let i = 0; i < 600; i++) x = g.op("SOFTMAX", [x], { Softmax: { beta: 1 } });
  return x;
});

test("an array goes straight to the GPU, and may change once the call has returned", async () => {
  const result = await inPage(async ({ onGpu, callsOf }, bytes) => {
    const model = await onGpu(bytes);
    const x = Float32Array.of(1, 1, 2);
    let running;
    const writes = await callsOf(
      GPUQueue,
      "writeBuffer",
      () => ((running = model.run([x])), x.fill(9), running),
    );
    const [first] = await running;
    await model.run([x]);
    return { isDirect: writes.map(({ args }) => args[2].buffer === x.buffer), y: [...first.data] };
  }, affine());
  expect(result).toEqual({ isDirect: [true], y: [11, 12, 16] });
});

test("a large array goes through a mapped buffer, also when runs do not wait for the GPU", async () => {
  const result = await inPage(
    async ({ onGpu, callsOf, readBack }, { bytes }) => {
      const model = await onGpu(bytes);
      const x = new Float32Array(100_001);
      const values = [];
      const writes = await callsOf(GPUQueue, "writeBuffer", async () => {
        for (const n of [1, 2, 3]) values.push((await model.run(x.fill(n)))[0].data.at(-1));
      });
      const kept = [];
      for (const n of [4, 5, 6]) kept.push(...(await model.run(x.fill(n), { outputs: "gpu" })));
      for (const y of kept)
        values.push((await readBack(model.device, y, Float32Array, x.length)).at(-1));
      return { writes: writes.length, values };
    },
    graph((g) => g.op("NEG", [g.input([100_001], { values: [] })])),
  );
  expect(result).toEqual({ writes: 0, values: [-1, -2, -3, -4, -5, -6] });
});

test("no command buffer has more than 256 dispatches", async () => {
  const counts = await inPage(async ({ onGpu, callsOf }, { bytes, feeds }) => {
    const model = await onGpu(bytes);
    const calls = await callsOf(GPUComputePassEncoder, "dispatchWorkgroups", () =>
      model.run(feeds),
    );
    return [...Map.groupBy(calls, ({ self }) => self).values()].map(({ length }) => length);
  }, LONG);
  expect(counts.reduce((sum, count) => sum + count)).toBe(600);
  expect(Math.max(...counts)).toBeLessThanOrEqual(256);
});

test.each(["timeout", "aborted"])(
  "a run ends as %s between batches, and the next works",
  async (code) => {
    const result = await inPage(
      async ({ onGpu, callsOf, failureOf }, { bytes, feeds }, code) => {
        const model = await onGpu(bytes);
        const stopping = new AbortController();
        const options = code === "timeout" ? { timeoutMs: 200 } : { signal: stopping.signal };
        let failure;
        const submits = await callsOf(GPUQueue, "submit", async () => {
          const running = failureOf(model.run(feeds, options));
          stopping.abort();
          for (const end = performance.now() + 250; performance.now() < end;);
          failure = await running;
        });
        return [failure, submits.length, (await model.run(feeds))[0].data[0].toFixed(3)];
      },
      LONG,
      code,
    );
    expect(result).toEqual([expect.stringMatching(`^${code}`), 1, "0.125"]);
  },
);

test("a wait asks the browser to look, but seldom once it is long, and never when idle or hidden", async () => {
  const trips = await (
    await newPage()
  )(async ({ onGpu, callsOf }, bytes) => {
    const model = await onGpu(bytes);
    const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
    const { mapAsync } = GPUBuffer.prototype;
    GPUBuffer.prototype.mapAsync = function (...args) {
      return Promise.all([mapAsync.apply(this, args), sleep(1000)]);
    };
    const tripsOf = async (body) => (await callsOf(GPUDevice, "popErrorScope", body)).length;
    // A submit has three scopes of its own, and the first 100 ms are not counted.
    const running = model.run([[1, 1, 2]]);
    await sleep(100);
    const long = await tripsOf(() => running);
    const idle = await tripsOf(() => sleep(300));
    Object.defineProperty(document, "hidden", { value: true });
    return { long, idle, hidden: (await tripsOf(() => model.run([[1, 1, 2]]))) - 3 };
  }, affine());
  expect(trips).toMatchObject({ idle: 0, hidden: 0 });
  expect(trips.long).toBeGreaterThan(0);
  expect(trips.long).toBeLessThan(40);
});
