import { getEventListeners } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { createPool } from "flatrun/node";
import { expectAffineWorks, expectError, valuesOf } from "../js/support/expectations.mjs";
import {
  accumulator,
  affine,
  endlessIfTrue,
  identity,
  offsetInVariable,
  unary,
} from "../js/support/models.mjs";
import { inNewProcess, saved } from "../js/support/scripts.mjs";

const pools = [];
afterEach(() => pools.splice(0).forEach((pool) => pool.dispose()));

async function openPool(source, options) {
  const pool = await createPool(source, { size: 1, ...options });
  pools.push(pool);
  return pool;
}

const [ECHO, EXIT, SPIN, EXIT_SOON, THREAD, DAWDLE, SLEEP] = [0, 1, 2, 3, 4, 5, 6];
const ticks = saved("ticks", "");
const customOps = pathToFileURL(
  saved(
    "obey.mjs",
    `import { appendFileSync } from "node:fs";
    import { threadId } from "node:worker_threads";
    const sleep = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    export default { Obey: () => ({ run([x]) {
      if (x.data[0] === ${EXIT}) process.exit(1);
      while (x.data[0] === ${SPIN}) appendFileSync(${JSON.stringify(ticks)}, ".");
      if (x.data[0] === ${EXIT_SOON}) setTimeout(() => process.exit(1), 20);
      if (x.data[0] === ${THREAD}) x.data[0] = threadId;
      if (x.data[0] === ${DAWDLE}) sleep(200);
      if (x.data[0] === ${SLEEP}) sleep(Infinity);
      return [x];
    } }) };`,
  ),
);
const obedient = unary("Obey", { shape: [1] });
const order = async (pool, command, options) => (await pool.run([[command]], options))[0].data[0];

test("each of many runs gets its own answer, from inputs read at the call", async () => {
  const pool = await openPool(affine(), { size: 2 });
  const x = new Float32Array(3);
  const runs = Array.from({ length: 100 }, (_, i) =>
    pool.run(i % 2 ? { x: x.fill(i) } : x.fill(i)),
  );
  expect(pool.pending).toBe(100);
  (await Promise.all(runs)).forEach((outputs, i) => {
    expect(valuesOf(outputs.y ?? outputs[0])).toEqual([i + 10, 2 * i + 10, 3 * i + 10]);
  });
  expect([pool.pending, x.length, pool.inputs[0].shape]).toEqual([0, 3, [-1, 3]]);
  await expectError(pool.run(new Float32Array(4)), "invalid_input", /"x" is float32/);
  await expectAffineWorks(pool);
});

test("the caller keeps its arrays, in whatever they were given", async () => {
  const pool = await openPool(affine());
  const data = Float32Array.of(0, 1, 1, 1).subarray(1);
  const inherited = Object.create({ data, shape: [1, 3] });
  for (const inputs of [data, [data], { data }, [inherited], { x: { data } }]) {
    const outputs = await pool.run(inputs);
    expect(valuesOf(outputs.y ?? outputs[0])).toEqual([11, 12, 13]);
  }
  expect([...data]).toEqual([1, 1, 1]);
});

test("runs go to as many threads as the size", async () => {
  const pool = await openPool(obedient, { size: 2, customOps });
  const threads = await Promise.all(Array.from({ length: 6 }, () => order(pool, THREAD)));
  expect(new Set(threads).size).toBe(2);
});

test.each([
  ["is idle", 1],
  ["has a queue to work through", 20],
])("no run waits behind a slow one while another worker %s", async (_, count) => {
  const pool = await openPool(obedient, { size: 2, customOps });
  const slow = new AbortController();
  const stuck = order(pool, SLEEP, { signal: slow.signal });
  const ended = [];
  const quick = Array.from({ length: count + 1 }, (_, i) =>
    order(pool, ECHO).then(() => ended.push(i)),
  );
  await Promise.all(quick);
  // The second went to the slow worker at first.
  expect(ended.indexOf(1)).toBeLessThan(5);
  slow.abort();
  await expectError(stuck, "aborted", /Aborted/);
});

test("a run's time-out does not count its wait", async () => {
  const pool = await openPool(obedient, { customOps });
  const thread = await order(pool, THREAD);
  const slow = Array.from({ length: 6 }, () => order(pool, DAWDLE, { timeoutMs: 700 }));
  expect(await Promise.all(slow)).toEqual(Array(6).fill(DAWDLE));
  expect(await order(pool, THREAD)).toBe(thread);
});

test("runs that are aborted at any moment neither stop nor mix with the others", async () => {
  const pool = await openPool(affine(), { size: 2 });
  const client = async (first) => {
    for (let n = first; n < first + 100; n++) {
      const rows = 1 + ((n * 7919) % 20_000);
      const leaving = new AbortController();
      const run = pool.run(new Float32Array(3 * rows).fill(n), { signal: leaving.signal });
      if (n % 3 === 0) void (n % 2 ? setImmediate() : setTimeout(1)).then(() => leaving.abort());
      const outputs = await run.catch((error) =>
        expect([n % 3, error.code]).toEqual([0, "aborted"]),
      );
      if (!outputs) continue;
      const { data } = outputs[0];
      expect([data.length, data[0], data.at(-1)]).toEqual([3 * rows, n + 10, 3 * n + 10]);
    }
  };
  await Promise.all([0, 100, 200, 300, 400, 500].map(client));
  expect(pool.pending).toBe(0);
});

test("a streaming model is refused, unless its runs are to be independent", async () => {
  await expectError(
    openPool(accumulator()),
    "unsupported",
    /`load` for each stream.*independentRuns/,
  );
  const pool = await openPool(accumulator(), { independentRuns: true });
  for (const amount of [1, 2, 3]) {
    const { total } = await pool.signatures.add.run({ amount: [amount] });
    expect(valuesOf(total)).toEqual([100 + amount]);
  }
});

test("a model whose variable is only written once is taken as it is", async () => {
  const pool = await openPool(offsetInVariable());
  for (const x of [1, 2]) expect(valuesOf((await pool.run([[x]]))[0])).toEqual([100 + x]);
});

test("strings and bytes go through unchanged", async () => {
  const pool = await openPool(identity({ dtype: "string", shape: [-1] }));
  const [{ shape, data }] = await pool.run([["é", "", Uint8Array.of(0xff, 0), "\ufeffa"]]);
  expect([shape, data[0], data[1], [...data[2]], data[3]]).toEqual([
    [4],
    "é",
    "",
    [0xff, 0],
    "\ufeffa",
  ]);
});

test("one signal stops many runs, with one listener", async () => {
  const pool = await openPool(endlessIfTrue());
  const leaving = new AbortController();
  const { signal } = leaving;
  const runs = Array.from({ length: 20 }, () => pool.run([[true]], { signal }));
  expect(getEventListeners(signal, "abort").length).toBe(1);
  leaving.abort();
  await Promise.all(runs.map((run) => expectError(run, "aborted", /Aborted/)));
  expect([pool.pending, getEventListeners(signal, "abort").length]).toEqual([0, 0]);
  expect(valuesOf((await pool.run([[false]]))[0])).toEqual([0]);
});

test("what a large run took is given back, while small ones go on", async () => {
  const [grown, kept, wrong] = await inNewProcess(
    async (_, path) => {
      const { createPool } = await import("flatrun/node");
      const { setTimeout } = await import("node:timers/promises");
      const pool = await createPool(path, { size: 1 });
      const start = process.memoryUsage.rss();
      const growth = () => (process.memoryUsage.rss() - start) / 1e6;
      await pool.run(new Float32Array(3 * 8e6));
      const grown = growth();
      let wrong = 0;
      for (const end = Date.now() + 15_000; Date.now() < end && growth() > 50;) {
        if ((await pool.run([[1, 1, 1]]))[0].data[2] !== 13) wrong++;
        await setTimeout(20);
      }
      return [grown, growth(), wrong];
    },
    [saved("affine.tflite", affine())],
  );
  expect(grown).toBeGreaterThan(250);
  expect(kept).toBeLessThan(50);
  expect(wrong).toBe(0);
});

test("a full queue is busy, and an aborted run gives up its place", async () => {
  const pool = await openPool(endlessIfTrue(), { maxQueue: 1 });
  const [running, waiting] = [new AbortController(), new AbortController()];
  const [first, second] = [running, waiting].map(({ signal }) => pool.run([[true]], { signal }));
  await expectError(pool.run([[false]]), "busy", /queue of 1 is full/);
  waiting.abort();
  await expectError(second, "aborted", /Aborted/);
  const third = pool.run([[false]]);
  await setTimeout(50);
  running.abort();
  await expectError(first, "aborted", /Aborted/);
  expect(valuesOf((await third)[0])).toEqual([0]);
});

test("a time-out ends a loop", async () => {
  const pool = await openPool(endlessIfTrue());
  await expectError(pool.run([[true]], { timeoutMs: 20 }), "timeout", /./);
  expect(valuesOf((await pool.run([[false]]))[0])).toEqual([0]);
});

test("a run that ended in time does not time out because the caller's thread was blocked", async () => {
  const pool = await openPool(obedient, { customOps });
  const run = order(pool, DAWDLE, { timeoutMs: 1000 });
  await setTimeout(100);
  await setImmediate();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
  expect(await run).toBe(DAWDLE);
});

test.each([
  ["timeout", () => ({ timeoutMs: 100 })],
  ["aborted", () => ({ signal: AbortSignal.timeout(200) })],
])("an operator that never returns is stopped with its thread: %s", async (code, options) => {
  const pool = await openPool(obedient, { customOps });
  const before = await order(pool, THREAD);
  await expectError(order(pool, SPIN, options()), code, /./);
  expect(await order(pool, THREAD)).not.toBe(before);
  const { length } = readFileSync(ticks);
  await setTimeout(100);
  expect([length > 0, readFileSync(ticks).length]).toEqual([true, length]);
});

test("a worker that dies fails only its own run, and its successor needs no file", async () => {
  const path = saved("obedient.tflite", obedient);
  const pool = await openPool(path, { customOps });
  rmSync(path);
  const [before, fatal, after] = [ECHO, EXIT, ECHO].map((command) => order(pool, command));
  await expectError(fatal, "internal", /worker failed, and is replaced/);
  expect([await before, await after, existsSync(path)]).toEqual([ECHO, ECHO, false]);

  await order(pool, EXIT_SOON);
  await setTimeout(300);
  expect(await order(pool, ECHO)).toBe(ECHO);

  // With this thread blocked, the pool has not yet heard of the death.
  await order(pool, EXIT_SOON);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
  expect(await order(pool, ECHO)).toBe(ECHO);
});

test("dispose rejects what runs and what waits", async () => {
  const pool = await openPool(endlessIfTrue());
  const runs = [pool.run([[true]]), pool.run([[true]])];
  await setTimeout(50);
  pool.dispose();
  await Promise.all(runs.map((run) => expectError(run, "disposed", /before this run ended/)));
  await expectError(pool.run([[false]]), "disposed", /after dispose/);
});

test.each([
  [{ size: 0 }, "invalid_input", /size/],
  [{ size: 1000 }, "limit", /the most is 256/],
  [{ maxQueue: -1 }, "invalid_input", /maxQueue/],
  [{ independentRuns: "false" }, "invalid_input", /independentRuns/],
  [{ backend: "webgpu" }, "backend", /CPU/],
  [{ customOps: { Obey() {} } }, "invalid_input", /URL of a module/],
  [{}, "unsupported", /^Could not load "[^"]*refused.tflite": [^:]*: Obey/],
])("createPool refuses %j", (options, code, message) =>
  expectError(openPool(saved("refused.tflite", obedient), options), code, message),
);

test("a pool holds a process open only while it works, and shares the main entry's errors", async () => {
  const result = await inNewProcess(
    async ({ FlatrunError }, path) => {
      const { createPool } = await import("flatrun/node");
      const pool = await createPool(path, { size: 1 });
      const error = await pool.run([]).catch((thrown) => thrown);
      return [error instanceof FlatrunError, ...(await pool.run([[1, 1, 1]]))[0].data];
    },
    [saved("affine.tflite", affine())],
  );
  expect(result).toEqual([true, 11, 12, 13]);
});
