// The addon's mapped files, and what it does when memory runs out.
import { execFileSync } from "node:child_process";
import { closeSync, openSync, readFileSync, renameSync, writeSync } from "node:fs";
import { createPool } from "flatrun/node";
import { ROOT } from "../../tools/lib/process.mjs";
import { expectAffineWorks, expectError, valuesOf } from "../js/support/expectations.mjs";
import { writeModel } from "../js/support/model-writer.mjs";
import { affine, neighbourSums, subtraction } from "../js/support/models.mjs";
import { saved } from "../js/support/scripts.mjs";
import { bundle } from "../text/support/bundles.mjs";
import { expectAnswer, open as openLanguageModel, promptOf } from "../text/support/talking.mjs";
import { BUILD_TIME_LIMIT_MS, buildAddon, openNative } from "./support/addon.mjs";

beforeAll(() => buildAddon(), BUILD_TIME_LIMIT_MS);

const isMapped = (path) => readFileSync("/proc/self/maps", "utf8").includes(path);

test("a file is mapped until its last fork is disposed", async () => {
  const path = saved("mapped.tflite", affine());
  const model = await openNative(path);
  const fork = await model.fork();
  model.dispose();
  expect(isMapped(path)).toBe(true);
  await expectAffineWorks(fork);
  fork.dispose();
  expect(isMapped(path)).toBe(false);
});

test.each([{}, { worker: true }])("so is a language model's bundle, with %j", async (options) => {
  const path = saved(`${Object.keys(options).length}.litertlm`, bundle());
  const model = await openLanguageModel(path, { backend: "native", ...options });
  expect([model.backend, isMapped(path)]).toEqual(["native", true]);
  await expectAnswer(model, promptOf(9));
});

test("a load that fails leaves nothing mapped", async () => {
  const path = saved("cut.tflite", affine().subarray(0, 200));
  await expectError(openNative(path), "invalid_model", /cut short/);
  expect(isMapped(path)).toBe(false);
});

test.each([{}, { worker: true }])("weights may lie past 4 GiB, with %j", async (options) => {
  const offset = 5 * 2 ** 30;
  const vector = { shape: [2] };
  const head = writeModel(
    {
      tensors: { x: vector, addend: { ...vector, fields: { buffer: 1 } }, y: vector },
      nodes: [{ op: "ADD", inputs: ["x", "addend"], outputs: ["y"] }],
      inputs: ["x"],
      outputs: ["y"],
    },
    { buffers: [{}, { offset, size: 8 }] },
  );
  // The gap takes no room on disk.
  const path = saved("huge.tflite", head);
  const file = openSync(path, "r+");
  writeSync(file, Float32Array.of(10, 20), 0, 8, offset);
  closeSync(file);
  const model = await openNative(path, options);
  expect(valuesOf((await model.run([[1, 2]]))[0])).toEqual([11, 22]);
  expect(model.memory.file).toBeGreaterThan(offset);
});

test("a file may be replaced by renaming, but one that is written to is refused", async () => {
  const [renamed, written] = ["renamed", "written"].map((name) => saved(name, affine()));
  const [survivor, victim] = await Promise.all([openNative(renamed), openNative(written)]);
  renameSync(saved("new", subtraction()), renamed);
  saved("written", "");
  await expectAffineWorks(survivor);
  await expectError(victim.run([[1, 2, 3]]), "invalid_model", /has been written to/);
  await expectError(() => victim.runSync([[1, 2, 3]]), "invalid_model", /has been written to/);
});

test("a pool's later workers map the file that it started with", async () => {
  const path = saved("pooled.tflite", affine());
  const onProgress = () => renameSync(saved("new", subtraction()), path);
  const pool = await createPool(path, { backend: "native", size: 2, onProgress });
  await expectAffineWorks(pool);
  pool.dispose();
});

test("a model keeps to its memory cap", async () => {
  const model = await openNative(neighbourSums(128), { maxMemoryBytes: 1 << 20 });
  await expectError(model.run(new Float32Array(128 << 12)), "limit", /memory cap/);
  expect(new Set((await model.run(new Float32Array(128).fill(1)))[0].data)).toEqual(new Set([2]));
});

test("when the system refuses memory, that is an error, and other models go on", () => {
  const script = saved(
    "exhaust.cjs",
    `const { load } = require(${JSON.stringify(ROOT)});
    const { execFileSync } = require("node:child_process");
    const { readFileSync } = require("node:fs");
    const limit = (bytes) => execFileSync("prlimit", ["--pid", process.pid, "--as=" + bytes + ":"]);
    (async () => {
      const model = await load(process.argv[2], { backend: "native", threads: 1 });
      const [small, large] = [128, 128 << 19].map((length) => new Float32Array(length).fill(1));
      await model.run(small);
      const taken = 1024 * /VmSize:\\s+(\\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
      limit(taken + 400e6);
      const errors = [];
      for (const run of [() => model.runSync(large), () => model.run(large)]) {
        await (async () => run())().catch((error) => errors.push(error.code + ": " + error.message));
      }
      console.log(JSON.stringify([errors, (await model.run(small))[0].data[0]]));
    })();`,
  );
  const printed = execFileSync(process.execPath, [script, saved("sums", neighbourSums(128))]);
  const error = expect.stringMatching(/^limit: .*out of memory/);
  expect(JSON.parse(printed)).toEqual([[error, error], 2]);
});
