import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { expectAffineWorks, expectError, open, valuesOf } from "./support/expectations.mjs";
import { colourClassifier } from "./support/labelled.mjs";
import { zip } from "./support/zips.mjs";
import { accumulator, affine, counterWithLoop, neighbourSums, unary } from "./support/models.mjs";
import { inNewProcess, saved } from "./support/scripts.mjs";

const inWorker = (source, options) => open(source, { worker: true, ...options });
const plain = affine();
const looping = counterWithLoop();
const count = async (model, options) => (await model.run([[false]], options))[0].data[0];
const spin = (model, options) => model.run([[true]], options);

test("reads inputs at once, keeps the caller's bytes, and answers in order", async () => {
  const progress = [];
  const model = await inWorker(plain, { onProgress: (...sizes) => progress.push(sizes) });
  expect(progress).toEqual([[plain.length, plain.length]]);
  expect(plain.length).toBeGreaterThan(0);
  const x = new Float32Array(9).subarray(3, 6);
  const runs = [1, 2, 3].map((value) => model.run({ x: x.fill(value) }));
  expect((await Promise.all(runs)).map(({ y }) => y.data[2])).toEqual([13, 16, 19]);
  await expectError(model.run(new Float32Array(4)), "invalid_input", /4 values/);
  await expectError(() => model.runSync(x), "backend", /no worker/);
  await expectAffineWorks(model);
});

test("describes itself as it would on this thread, also after a resize", async () => {
  const [local, remote] = [await open(plain), await inWorker(plain)];
  const describe = ({ inputs, outputs, backend, threads, placement, memory }) =>
    JSON.stringify({
      inputs,
      outputs,
      backend,
      threads,
      placement,
      memory: { ...memory, heap: 0 },
    });
  expect(describe(remote)).toBe(describe(local));
  const x = new Float32Array(3000);
  const profiles = await Promise.all([local.profile(x), remote.profile(x)]);
  expect(profiles[1]).toEqual(profiles[0].map((node) => ({ ...node, ms: expect.any(Number) })));
  expect(describe(remote)).toBe(describe(local));
  expect(remote.memory.arena).toBeGreaterThan(x.byteLength);
});

test("has signatures, forks that outlive it, and reset", async () => {
  const model = await inWorker(accumulator());
  const add = async (it, amount) =>
    (await it.signatures.add.run({ amount: [amount] })).total.data[0];
  expect(await add(model, 1)).toBe(101);
  const fork = await model.fork();
  const calls = [add(model, 2), add(fork, 5), model.reset(), add(model, 3)];
  expect(await Promise.all(calls)).toEqual([103, 105, undefined, 103]);
  model.dispose();
  expect(await add(fork, 5)).toBe(110);
  await expectError(add(model, 1), "disposed", /dispose/);
  await expectError(model.fork(), "disposed", /dispose/);
  await expectError(() => model.memory, "disposed", /dispose/);
});

test("takes a bundle from a stream, with its metadata", async () => {
  const bundle = zip({ "a.tflite": plain, "b.tflite": colourClassifier() });
  const model = await inWorker(new Blob([bundle]).stream(), { entry: "b.tflite" });
  expect(model.outputs[0].labels).toEqual(["red", "green", "blue"]);
  expect(Object.keys(model.metadata.files)).toEqual(["labels.txt"]);
  expect(model.metadata.files.constructor).toBeUndefined();
});

test("runs threads of its own", async () => {
  const model = await inWorker(neighbourSums(128), { threads: 3 });
  const [y] = await model.run(new Float32Array(128 * 999).fill(4));
  expect([model.threads, ...new Set(y.data)]).toEqual([3, 8]);
});

test("a signal stops a started run and a waiting one, and state is kept", async () => {
  const model = await inWorker(looping);
  expect(await count(model)).toBe(1);
  const [started, waiting] = [new AbortController(), new AbortController()];
  const spinning = spin(model, { signal: started.signal });
  const [dropped, kept] = [count(model, { signal: waiting.signal }), count(model)];
  await sleep(50);
  waiting.abort();
  await expectError(dropped, "aborted", /Aborted/);
  started.abort("enough");
  await expectError(spinning, "aborted", /enough/);
  expect(await kept).toBe(2);

  // Before the worker has seen the run.
  const early = new AbortController();
  const unseen = spin(model, { signal: early.signal });
  early.abort();
  await expectError(unseen, "aborted", /Aborted/);
  await expectError(spin(model, { timeoutMs: 20 }), "timeout", /20 ms/);
  expect(await count(model)).toBe(3);
});

test("a run that ends just as it is aborted does not count without a word", async () => {
  const abortedLate = async (model, inputs) => {
    const late = new AbortController();
    const running = model.run(inputs, { signal: late.signal });
    // The worker answers while this thread cannot hear it.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    late.abort();
    await expectError(running, "aborted", /Aborted/);
  };
  const model = await inWorker(looping);
  await abortedLate(model, [[false]]);
  expect(await count(model)).toBe(1);
  await abortedLate(model, [[false]]);
  await expectError(count(model), "state_lost", /reset/);
  await expectError(count(model), "state_lost", /reset/);
  await model.reset();
  expect([await count(model), await count(model)]).toEqual([1, 2]);

  const stateless = await inWorker(plain);
  await abortedLate(stateless, [[1, 1, 1]]);
  await expectAffineWorks(stateless);
});

test("dispose stops a started run, and leaves forks alone", async () => {
  const model = await inWorker(looping);
  const fork = await model.fork();
  const calls = [spin(model), count(model)].map((call) => expectError(call, "disposed", /dispose/));
  const next = count(fork);
  await sleep(20);
  model.dispose();
  await Promise.all(calls);
  expect(await next).toBe(1);
});

test("custom operators come by URL, and their failures come back", async () => {
  const code = `export default { Shout: () => ({ run([{ data }]) {
    if (data[0] === "throw") throw new RangeError("too loud");
    if (data[0] === "uncloneable") throw { message: "odd", method() {} };
    if (data[0] === "exit") process.exit(3);
    return [data.map((text) => text.toUpperCase())];
  } }) }`;
  const file = unary("Shout", { dtype: "string", shape: [-1] });
  const model = await inWorker(file, { customOps: pathToFileURL(saved("ops.mjs", code)) });
  const { cause } = await expectError(model.run([["throw"]]), "run_failed", /too loud/);
  expect(cause).toMatchObject({ name: "RangeError", message: "too loud" });
  await expectError(model.run([["uncloneable"]]), "run_failed", /odd/);
  expect(valuesOf((await model.run([["é", "b"]]))[0])).toEqual(["É", "B"]);
  await expectError(model.run([["exit"]]), "internal", /worker died.*code 3/);
  await expectError(model.run([["a"]]), "internal", /worker died/);
  await expectError(inWorker(file, { customOps: { Shout() {} } }), "invalid_input", /URL/);
});

test.each([
  [saved("empty.tflite", ""), {}, "invalid_model", /^Could not load "[^"]*empty.tflite": the file/],
  ["missing.tflite", {}, "fetch", /missing.tflite/],
  [plain, { threads: 0 }, "invalid_input", /threads/],
  [plain, { maxMemoryBytes: 10 }, "limit", /10/],
])("a failed load names its cause (%#)", (source, options, code, message) =>
  expectError(inWorker(source, options), code, message),
);

test("Node waits for a run, but not for an idle, failed or aborted worker", async () => {
  const result = await inNewProcess(
    async ({ load }, path) => {
      const loading = new AbortController();
      const aborted = load(path, { worker: true, signal: loading.signal });
      loading.abort();
      const failures = [aborted, load(new Uint8Array(9), { worker: true })];
      const codes = await Promise.all(failures.map((it) => it.catch(({ code }) => code)));
      globalThis.kept = await load(path, { worker: true, threads: 2 });
      const run = globalThis.kept.run([[true]], { timeoutMs: 100 });
      return [...codes, await run.catch(({ code }) => code)];
    },
    [saved("loop.tflite", looping)],
  );
  expect(result).toEqual(["aborted", "invalid_model", "timeout"]);
});

test("a model that is forgotten finishes its run, and then its worker ends", async () => {
  const code = await inNewProcess(
    async ({ load }, path) => {
      const collecting = setInterval(globalThis.gc, 10);
      const ended = new Promise((done) => process.once("worker", (it) => it.on("exit", done)));
      const run = load(path, { worker: true }).then((it) => it.run([[true]], { timeoutMs: 200 }));
      const code = await run.catch(({ code }) => code);
      await ended;
      clearInterval(collecting);
      return code;
    },
    [saved("loop.tflite", looping)],
    ["--expose-gc"],
  );
  expect(code).toBe("timeout");
});
