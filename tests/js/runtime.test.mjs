// The runtime is shared by a realm, so each of these tests has a process of its own.
import { affine, neighbourSums } from "./support/models.mjs";
import { inNewProcess, saved } from "./support/scripts.mjs";

const AFFINE = saved("affine.tflite", affine());
const SUMS = saved("sums.tflite", neighbourSums(128));

test("threaded models that load at once share workers, and never keep Node alive", async () => {
  const results = await inNewProcess(
    async ({ load }, path) => {
      let workers = 0;
      process.on("worker", () => workers++);
      const models = await Promise.all([2, 4, 3].map((threads) => load(path, { threads })));
      const x = Float32Array.from({ length: 128 * 999 }, (_, i) => i);
      const isRight = (sum, i) => sum === 2 * i + (i % 128 === 127 ? -127 : 1);
      const outputs = await Promise.all(models.map((model) => model.run(x)));
      const right = outputs.map(([y]) => y.data.filter(isRight).length / x.length);
      return { threads: models.map(({ threads }) => threads), right, workers };
    },
    [SUMS],
  );
  expect(results).toEqual({ threads: [2, 4, 3], right: [1, 1, 1], workers: 3 });
});

test("workers that have slept still keep to their own scratch memory", async () => {
  const wrong = await inNewProcess(
    async ({ load }, path) => {
      const model = await load(path, { threads: 2 });
      const x = Float32Array.from({ length: 128 * 999 }, (_, i) => i);
      let wrong = 0;
      for (let run = 0; run < 20; run++) {
        await new Promise((done) => setTimeout(done, 10));
        const [y] = await model.run(x);
        wrong += y.data.filter((sum, i) => sum !== 2 * i + (i % 128 === 127 ? -127 : 1)).length;
      }
      return wrong;
    },
    [SUMS],
  );
  expect(wrong).toBe(0);
});

test("it runs on threads inside a worker thread", async () => {
  const result = await inNewProcess(
    async (_, path) => {
      const { Worker } = await import("node:worker_threads");
      const script = `const { parentPort, workerData } = require("node:worker_threads");
        require("flatrun").load(workerData, { threads: 2 }).then(async (model) => {
          parentPort.postMessage([model.threads, ...(await model.run([[1, 1, 1]]))[0].data]);
        })`;
      return new Promise((done) =>
        new Worker(script, { eval: true, workerData: path }).on("message", done),
      );
    },
    [AFFINE],
  );
  expect(result).toEqual([2, 11, 12, 13]);
});

test.each(["dispose", "forget"])(
  "workers and memory go when you %s the last model",
  async (how) => {
    const { started, heaps } = await inNewProcess(
      async ({ load }, path, how) => {
        const exits = [];
        process.on("worker", (worker) =>
          exits.push(new Promise((done) => worker.on("exit", done))),
        );
        const use = async (threads, length) => {
          const model = await load(path, { threads });
          await model.run(new Float32Array(length));
          const { heap } = model.memory;
          if (how === "dispose") model.dispose();
          return heap;
        };
        await use(2, 3);
        const large = await use(2, 3 << 20);
        const collecting = setInterval(globalThis.gc, 20);
        await Promise.all(exits);
        clearInterval(collecting);
        return { started: exits.length, heaps: [large, await use(1, 3)] };
      },
      [AFFINE, how],
      ["--expose-gc"],
    );
    expect(started).toBeGreaterThan(0);
    expect(heaps[0]).toBeGreaterThan(24 << 20);
    expect(heaps[1]).toBeLessThan(2 << 20);
  },
);

test("memory stays level over many loads, failed ones included", async () => {
  const heaps = await inNewProcess(
    async ({ load }, path) => {
      const keeper = await load(path, { threads: 1 });
      const heaps = [];
      for (let i = 1; i <= 300; i++) {
        const model = await load(path, { threads: 1 });
        await model.run(new Float32Array(128 * 50));
        model.dispose();
        await load(new Uint8Array(10_000)).catch(String);
        if (i % 150 === 0) heaps.push(keeper.memory.heap);
      }
      return heaps;
    },
    [SUMS],
  );
  expect(heaps[1]).toBe(heaps[0]);
});

test("after a trap, its models say so and the next load gets a new runtime", async () => {
  const outcomes = await inNewProcess(
    async ({ load }, path) => {
      const { instantiate } = WebAssembly;
      // An address past the end of the memory makes the run trap.
      WebAssembly.instantiate = async (...args) => {
        WebAssembly.instantiate = instantiate;
        const { exports } = await instantiate(...args);
        return { exports: { ...exports, interpreter_run: () => exports.interpreter_run(-4096) } };
      };
      const attempt = (model) =>
        model.run([[1, 1, 1]]).then(
          ([y]) => y.data[0],
          (error) => [error.code, error.cause.name],
        );
      const [broken, beside] = [await load(path), await load(path)];
      const outcomes = [
        await attempt(broken),
        await attempt(beside),
        await attempt(await load(path)),
      ];
      broken.dispose();
      return outcomes;
    },
    [AFFINE],
  );
  expect(outcomes).toEqual([["internal", "RuntimeError"], ["internal", "RuntimeError"], 11]);
});

test("a trap on a worker ends the run, and does not leave it waiting", async () => {
  const message = await inNewProcess(
    async ({ configure, load }, path) => {
      const { readFileSync } = await import("node:fs");
      const sabotage = `const { instantiate } = WebAssembly;
        WebAssembly.instantiate = async (...args) => {
          const { exports } = await instantiate(...args);
          return { exports: { ...exports, thread_main: () => exports.thread_main(-4096) } };
        };`;
      const read = (name) => readFileSync(`dist/${name}`);
      configure({
        locate: (name) => (name.endsWith(".js") ? Buffer.from(sabotage + read(name)) : read(name)),
      });
      const model = await load(path, { threads: 2 });
      try {
        for (;;) await model.run(new Float32Array(128 * 4096));
      } catch (error) {
        return `${error.code}: ${error.message}`;
      }
    },
    [SUMS],
  );
  expect(message).toMatch(/^internal: .*load the model again/);
});

test("where a large memory cannot be reserved, a smaller one serves up to its size", async () => {
  const outcomes = await inNewProcess(
    async ({ load }, path) => {
      WebAssembly.Memory = class extends WebAssembly.Memory {
        constructor(limits) {
          if (limits.maximum > 1024) throw new RangeError("could not allocate memory");
          super(limits);
        }
      };
      const model = await load(path);
      const tooLarge = await model.run(new Float32Array(3 << 23)).catch((error) => error.code);
      return [tooLarge, ...(await model.run([[1, 1, 1]]))[0].data];
    },
    [AFFINE],
  );
  expect(outcomes).toEqual(["limit", 11, 12, 13]);
});

test("configure supplies the package's files, and a wrong place can be put right", async () => {
  const outcomes = await inNewProcess(
    async ({ configure, load }, path) => {
      const { readFileSync } = await import("node:fs");
      const outcomes = [];
      for (const locate of [
        (name) => `nowhere/${name}`,
        () => new Uint8Array(8),
        (name) => readFileSync(`dist/${name}`),
      ]) {
        configure({ locate });
        outcomes.push(
          await load(path, { threads: 2 }).then(
            (model) => model.threads,
            (error) => `${error.code}: ${error.message}`,
          ),
        );
      }
      return outcomes;
    },
    [AFFINE],
  );
  const unloadable = expect.stringMatching(/^fetch: .*flatrun-\w+\.wasm.*configure/);
  expect(outcomes).toEqual([unloadable, unloadable, 2]);
});
