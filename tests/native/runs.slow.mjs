// Runs on the addon: on the caller's thread, on the addon's own, in workers and in pools.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { createPool } from "flatrun/node";
import { ROOT } from "../../tools/lib/process.mjs";
import { flatrunJson } from "../cli/support/command.mjs";
import { runInNode } from "../docs/node-reader.mjs";
import { cache } from "../js/support/carrying.mjs";
import { expectAffineWorks, expectError, open, valuesOf } from "../js/support/expectations.mjs";
import { writeFlexBuffer } from "../js/support/model-writer.mjs";
import {
  accumulator,
  affine,
  counterWithLoop,
  endlessIfTrue,
  identity,
  neighbourSums,
  unary,
} from "../js/support/models.mjs";
import { inNewProcess, saved } from "../js/support/scripts.mjs";
import { BUILD_TIME_LIMIT_MS, buildAddon, openNative } from "./support/addon.mjs";

beforeAll(() => buildAddon(), BUILD_TIME_LIMIT_MS);

const [YES, NO] = [[Uint8Array.of(1)], [Uint8Array.of(0)]];
const endless = saved("endless.tflite", endlessIfTrue());
const scaling = unary("Scale", { shape: [-1] }, undefined, writeFlexBuffer({ by: 3 }));
const customOps = pathToFileURL(
  saved(
    "ops.mjs",
    `export default {
      Scale: ({ options }) => ({
        run([x]) {
          if (x.data.length === 0) throw new Error("nothing to scale");
          return [x.data.map((value) => value * options.by)];
        },
      }),
    };`,
  ),
);

test("it is taken only when asked for, and says so", async () => {
  const model = await openNative(affine());
  expect(model.backend).toBe("native");
  expect(model.placement.map(({ backend, kernel }) => [backend, kernel])).toEqual([
    ["native", "tuned"],
    ["native", "tuned"],
  ]);
  expect((await open(affine(), { backend: "auto" })).backend).toBe("cpu");
});

test("run, runSync and both profiles take turns on one model", async () => {
  const model = await openNative(accumulator());
  expect(valuesOf(model.runSync([[1]])[0])).toEqual([101]);
  const pending = [model.run([[2]]), model.signatures.add.run({ amount: [3] })];
  await expectError(() => model.runSync([[9]]), "busy", /is running/);
  expect(valuesOf((await pending[0])[0])).toEqual([103]);
  expect(valuesOf((await pending[1]).total)).toEqual([106]);
  for (const times of [model.profileSync([[4]]), await model.profile([[5]])]) {
    expect(times.find(({ op }) => op === "ADD").ms).toBeGreaterThan(0);
  }
  expect(valuesOf(model.runSync([[0]])[0])).toEqual([115]);
});

test("forks run side by side, on shared weights and threads", async () => {
  const model = await openNative(neighbourSums(256), { threads: 2 });
  const forks = await Promise.all(Array.from({ length: 6 }, () => model.fork()));
  await Promise.all(
    forks.map(async (fork, i) => {
      for (let rows = 1; rows < 200; rows += 7) {
        const [y] = await fork.run(new Float32Array(rows * 256).fill(i + rows));
        expect([y.shape, new Set(y.data)]).toEqual([[rows, 256], new Set([2 * (i + rows)])]);
      }
      fork.dispose();
    }),
  );
});

test("a loop of brief runs lets timers fire", async () => {
  const model = await openNative(affine());
  let hasFired = false;
  setTimeout(() => (hasFired = true), 20);
  const end = Date.now() + 5000;
  while (!hasFired && Date.now() < end) await expectAffineWorks(model);
  expect(hasFired).toBe(true);
});

test("a run that is aborted too late counts, and loses no state", async () => {
  const [counting, stateless] = await Promise.all([
    openNative(accumulator()),
    openNative(affine()),
  ]);
  const stopping = new AbortController();
  const { signal } = stopping;
  const runs = [counting.run([[1]], { signal }), stateless.run([[1, 2, 3]], { signal })];
  // Both end while this thread is blocked.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
  stopping.abort();
  await expectError(runs[1], "aborted", /Aborted/);
  expect(valuesOf((await runs[0])[0])).toEqual([101]);
  expect(valuesOf((await counting.run([[1]]))[0])).toEqual([102]);
});

test("the getters answer while a run is under way", async () => {
  const model = await openNative(endless);
  const [placement, stopping] = [model.placement, new AbortController()];
  const running = model.run(YES, { signal: stopping.signal });
  await sleep(10);
  expect(model.placement).toEqual(placement);
  expect(model.memory.file).toBeGreaterThan(0);
  stopping.abort();
  await expectError(running, "aborted", /Aborted/);
});

describe.each([
  ["on this thread", {}],
  ["in a worker", { worker: true }],
])("%s", (_, options) => {
  test("strings and carried state", async () => {
    const echo = await openNative(identity({ dtype: "string", shape: [-1] }), options);
    expect((await echo.run([["a", "", "é"]]))[0].data).toEqual(["a", "", "é"]);
    const { signatures } = await openNative(cache(), { ...options, carry: "matching" });
    await signatures.write.run({ x: [5], at: [2], pick: [2] });
    expect(valuesOf((await signatures.read.run({})).negated)).toEqual([-0, -0, -5, -0]);
  });

  test("a custom operator gets its options, and its error is the cause", async () => {
    const model = await openNative(scaling, { ...options, customOps });
    const error = await expectError(model.run([[]]), "run_failed", /nothing to scale/);
    expect(error.cause.message).toBe("nothing to scale");
    expect(valuesOf((await model.run([[1, 2]]))[0])).toEqual([3, 6]);
  });

  test("a run stops for a time-out, a signal or dispose, and counts for nothing", async () => {
    const model = await openNative(counterWithLoop(), options);
    await expectError(model.run(YES, { timeoutMs: 20 }), "timeout", /20 ms/);
    await expectError(model.run(YES, { signal: AbortSignal.timeout(20) }), "aborted", /Aborted/);
    expect(valuesOf((await model.run(NO))[0])).toEqual([1]);
    const running = model.run(YES);
    await sleep(10);
    model.dispose();
    await expectError(running, "disposed", /dispose/);
  });

  test("a process stays for a run, and can exit during one", async () => {
    const outcome = inNewProcess(
      async ({ load }, path, options) => {
        const model = await load(path, { backend: "native", ...options });
        const code = await model.run([[true]], { timeoutMs: 100 }).catch((error) => error.code);
        model.run([[true]]);
        setTimeout(() => process.exit(), 50);
        return code;
      },
      [endless, options],
    );
    expect(await outcome).toBe("timeout");
  });
});

test("a thread that is terminated during a run ends, and gives back its memory", async () => {
  const growth = await inNewProcess(
    async (_, path) => {
      const { Worker } = await import("node:worker_threads");
      const script = `(async () => {
        const file = new Uint8Array(64 << 20).fill(1);
        file.set(require("node:fs").readFileSync(${JSON.stringify(path)}));
        const model = await require("flatrun").load(file, { backend: "native" });
        model.run([[true]]);
        require("node:worker_threads").parentPort.postMessage("running");
      })()`;
      const before = process.memoryUsage.rss();
      for (let i = 0; i < 8; i++) {
        const worker = new Worker(script, { eval: true });
        await new Promise((resolve) => worker.once("message", resolve));
        await worker.terminate();
      }
      return process.memoryUsage.rss() - before;
    },
    [endless],
  );
  expect(growth).toBeLessThan(128 << 20);
});

test("a pool runs custom operators, and stops an endless run", async () => {
  const pools = await Promise.all([
    createPool(scaling, { backend: "native", size: 2, customOps }),
    createPool(endless, { backend: "native", size: 1 }),
  ]);
  const results = await Promise.all([1, 2, 3].map((x) => pools[0].run([[x]])));
  expect(results.map(([y]) => y.data[0])).toEqual([3, 6, 9]);
  await expectError(pools[1].run(YES, { signal: AbortSignal.timeout(20) }), "aborted", /Aborted/);
  expect(valuesOf((await pools[1].run(NO))[0])).toEqual([0]);
  for (const pool of pools) pool.dispose();
});

test("the manual's snippet runs", async () => {
  const page = readFileSync(join(ROOT, "docs/native.md"), "utf8");
  const [, code] = /^```js\n(.*?)^```/ms.exec(page);
  expect(await runInNode(code, "[...scores.data]")).toEqual([-1, 1, -1]);
});

test("the command takes --backend native", async () => {
  const path = saved("affine.tflite", affine());
  const flags = ["--backend", "native"];
  expect(await flatrunJson(["bench", path, ...flags])).toMatchObject({ backend: "native" });
  const { outputs } = await flatrunJson(["run", path, saved("x.json", "[1, 1, 2]"), ...flags]);
  expect(JSON.stringify(outputs)).toContain("[11,12,16]");
});
