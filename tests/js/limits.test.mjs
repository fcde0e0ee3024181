// The limits of docs/limits.md that JavaScript keeps.
import { deflateRawSync } from "node:zlib";
import { inspect } from "flatrun";
import { expectAffineWorks, expectError, open } from "./support/expectations.mjs";
import { colourModel } from "./support/labelled.mjs";
import { writeModel } from "./support/model-writer.mjs";
import { affine, endlessIfTrue, identity } from "./support/models.mjs";
import { inNewProcess, saved } from "./support/scripts.mjs";
import { appendZip, concat, restate, zip } from "./support/zips.mjs";

const plain = affine();
const bare = colourModel();

/** A zip of one file of zeros, whose directory may lie about its size. */
const swelling = (bytes, size = bytes) =>
  restate(zip({ "big.tflite": deflateRawSync(new Uint8Array(bytes), { level: 1 }) }), {
    method: 8,
    size,
  });

/** A metadata block whose list of inputs names one empty table again and again. */
function repetitiveBlock(times) {
  const table = [0, 4];
  const [slots, empty] = [12 | (8 << 16), 4 | (4 << 16)];
  // Each table follows its slots: the model's 3 is its subgraphs, and a subgraph's 2 its inputs.
  const model = [slots, 0, 4 << 16, ...table.with(0, 12), 1, 16];
  const subgraph = [slots, 0, 4, ...table.with(0, 12), times];
  const inputs = Array.from({ length: times }, (_, i) => 4 * (times - i + 1));
  const words = Int32Array.from([model, subgraph, inputs, empty, 4].flat());
  return concat([20, 0, 0, 0], "M001", words.buffer);
}

describe("a zip", () => {
  const bomb = swelling(130 << 20);
  const files = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [i, ""]));
  const nest = (inner, depth) => (depth ? nest(zip({ "inner.task": inner }), depth - 1) : inner);
  const refused = {
    "that swells": [bomb, "limit", /grows by over 134217728 bytes/],
    "that swells in a model": [appendZip(bare, bomb), "limit", /grows by over/],
    "that swells in another": [nest(bomb, 2), "limit", /grows by over/],
    "that hides its size": [restate(bomb, { size: 9999 }), "invalid_model", /Too many bytes/],
    "with entries in one place": [restate(zip(files(2)), { offset: 0 }), "invalid_model", /bomb/],
    "of too many files": [zip(files(4097)), "limit", /over 4096 files/],
    "with too long a name": [zip({ ["n".repeat(1025)]: plain }), "limit", /over 1024 char/],
    "nested too deep": [nest(plain, 5), "limit", /over 4 deep/],
  };

  test.each(Object.keys(refused))("%s is refused", async (name) => {
    const [file, code, message] = refused[name];
    await expectError(open(file), code, message);
    await expectError(inspect(file), code, message);
  });

  test("is refused before it takes the memory", async () => {
    const paths = Object.values(refused).map(([file], i) => saved(`${i}.task`, file));
    const grown = await inNewProcess(
      async ({ load }, small, paths) => {
        await load(small, { threads: 1 });
        const before = process.resourceUsage().maxRSS;
        for (const path of paths) await load(path, { threads: 1 }).catch(String);
        return (process.resourceUsage().maxRSS - before) * 1024;
      },
      [saved("small.task", nest(plain, 4)), paths],
    );
    expect(grown).toBeLessThan(64 << 20);
  });

  test.each([false, true])(
    "may not grow by more than maxMemoryBytes (worker: %s)",
    async (worker) => {
      const options = { maxMemoryBytes: 1e6, worker };
      for (const file of [swelling(2e6), appendZip(bare, swelling(2e6))]) {
        await expectError(open(file, options), "limit", /grows by over 1000000 bytes/);
      }
    },
  );
});

describe("metadata", () => {
  test("that names one table past its limit is left out", async () => {
    const warningsFor = async (times) =>
      (await open(colourModel(repetitiveBlock(times)))).metadata.warnings;
    expect(await warningsFor(1000)).toEqual([]);
    expect(await warningsFor(300_000)).toEqual([expect.stringMatching(/over 1 MiB/)]);
  });

  test("with too many labels is refused", async () => {
    const file = appendZip(bare, zip({ "labels.txt": new Uint8Array(17 << 20).fill(10) }));
    await expectError(open(file), "limit", /label files have over 16 MiB/);
  });
});

describe.each([false, true])("with worker: %s", (worker) => {
  const announcing = (length) =>
    new Response(new ReadableStream(), { headers: { "content-length": length } });

  test("a file that announces too much is refused before it comes", async () => {
    await expectError(open(announcing(2 ** 33), { worker }), "limit", /over 4294967296 bytes/);
    const capped = { worker, maxMemoryBytes: 1e6 };
    await expectError(open(announcing(1e6 + 1), capped), "limit", /over 1000000 bytes/);
    const externalWeights = { a: new Uint8Array(6e5), b: announcing(6e5) };
    await expectError(open(plain, { ...capped, externalWeights }), "limit", /1000000/);
  });

  test("an endless stream is cancelled at the cap", async () => {
    let [pulled, isCancelled] = [0, false];
    const endless = new ReadableStream({
      pull: (stream) => stream.enqueue(new Uint8Array(1000).fill(++pulled)),
      cancel: () => void (isCancelled = true),
    });
    await expectError(open(endless, { worker, maxMemoryBytes: 50_000 }), "limit", /50000 bytes/);
    expect(pulled).toBeLessThan(55);
    expect(isCancelled).toBe(true);
  });

  test("a loop on constants is left to the run, where the time-out holds", async () => {
    const model = await open(endlessIfTrue(true), { worker });
    await expectError(model.run([], { timeoutMs: 20 }), "timeout", /20 ms/);
  });
});

test("inputs past the limits are refused without being copied", async () => {
  const good = await open(plain);
  const numbers = await open(identity({}), { resize: "any" });
  const texts = await open(identity({ dtype: "string", shape: [-1] }));
  const data = new Float32Array();
  for (const [model, input, code, message] of [
    [numbers, { data, shape: Array(1e6).fill(1) }, "limit", /rank 1000000/],
    [numbers, { data, shape: [2 ** 31 - 1, 2 ** 31 - 1] }, "invalid_input", /was given 0 values/],
    [numbers, Array(2 ** 32 - 1), "limit", /4294967295 values/],
    [texts, Array(2 ** 30), "limit", /1073741824 strings/],
    [texts, Array(1e4).fill("a".repeat(1e6)), "limit", /10000000000 characters/],
    [texts, Array(1e4).fill(new Uint8Array(1e6)), "limit", /10000000000 characters/],
  ]) {
    await expectError(model.run([input]), code, message);
  }
  await expectAffineWorks(good);
});

test.each([
  ["float32", new Float32Array(5000)],
  ["string", ["a".repeat(20_000)]],
])("the copies of a %s output that is listed many times keep to the cap", async (dtype, input) => {
  const outputs = Array(100).fill("x");
  const file = writeModel({ tensors: { x: { dtype, shape: [-1] } }, inputs: ["x"], outputs });
  const [capped, roomy] = [await open(file, { maxMemoryBytes: 1e6 }), await open(file)];
  await expectError(capped.run([input]), "limit", /outputs have 200\d{4} bytes/);
  expect((await roomy.run([input])).map(({ data }) => data.length)).toEqual(
    outputs.map(() => input.length),
  );
});

test("an output of too many strings is refused", async () => {
  const file = writeModel({
    tensors: {
      count: { dtype: "int32", shape: [1] },
      text: { dtype: "string", shape: [] },
      texts: { dtype: "string", shape: [-1] },
    },
    nodes: [{ op: "FILL", inputs: ["count", "text"], outputs: ["texts"] }],
    inputs: ["count", "text"],
    outputs: ["texts"],
  });
  const model = await open(file);
  await expectError(model.run([[2 ** 24 + 1], [""]]), "limit", /16777217 strings/);
  expect((await model.run([[2], ["a"]]))[0].data).toEqual(["a", "a"]);
});
