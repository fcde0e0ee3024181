// A heap that fills up, and a stack that nests as deep as is allowed.
import { expectError, open, valuesOf } from "./support/expectations.mjs";
import { writeModel } from "./support/model-writer.mjs";
import { affine } from "./support/models.mjs";
import { inNewProcess, saved } from "./support/scripts.mjs";

/** y = -(-(... x)), in a graph whose lists and objects take far more than its tensors. */
function negations(count) {
  const names = Array.from({ length: count + 1 }, (_, i) => `t${i}`);
  return writeModel({
    tensors: Object.fromEntries(names.map((name) => [name, { shape: [-1] }])),
    nodes: names.slice(1).map((name, i) => ({ op: "NEG", inputs: [names[i]], outputs: [name] })),
    inputs: [names[0]],
    outputs: [names[count]],
  });
}

const SMALL = saved("small.tflite", affine());
const LONG = saved("long.tflite", negations(601));

test("in a heap that fills up, each call works or is a limit, and other models go on", async () => {
  const { outcomes, answers, afterwards } = await inNewProcess(
    async ({ load }, smallPath, longPath) => {
      WebAssembly.Memory = class extends WebAssembly.Memory {
        constructor(limits) {
          super({ ...limits, maximum: 256 });
        }
      };
      const [outcomes, answers, models] = [new Set(), new Set(), []];
      const attempt = async (what, call) => {
        try {
          const result = await call();
          outcomes.add(`${what} works`);
          return result;
        } catch (error) {
          outcomes.add(`${what}: ${error.code}`);
        }
      };
      const add = async (what, path) => {
        const model = await attempt(what, () => load(path, { backend: "cpu", threads: 1 }));
        if (model) models.push(model);
        return model;
      };
      const [small, long] = [await add("load", smallPath), await add("load", longPath)];
      const poke = async (length) => {
        await attempt("resize", () => long.run(new Float32Array(length)));
        await attempt("placement", () => long.placement);
        answers.add(String((await small.run([[1, 1, 1]]))[0].data));
      };
      for (let length = 2; await add("load", longPath); length++) await poke(length);
      while (await add("small load", smallPath));
      await poke(100);
      for (const model of models.slice(2)) model.dispose();
      const [y] = await long.run([[4, 5]]);
      return { outcomes: [...outcomes].sort(), answers: [...answers], afterwards: [...y.data] };
    },
    [SMALL, LONG],
  );
  expect(outcomes.filter((outcome) => !/works|limit/.test(outcome))).toEqual([]);
  expect(outcomes).toEqual(
    expect.arrayContaining(["load: limit", "small load: limit", "resize works", "resize: limit"]),
  );
  expect(answers).toEqual(["11,12,13"]);
  expect(afterwards).toEqual([-4, -5]);
}, 60_000);

test("a load that has room for its reserve and no more is a limit too", async () => {
  const { errors, answer } = await inNewProcess(
    async ({ load }, smallPath, longPath) => {
      const pages = 256;
      WebAssembly.Memory = class extends WebAssembly.Memory {
        constructor(limits) {
          super({ ...limits, maximum: pages });
        }
      };
      const options = { backend: "cpu", threads: 1 };
      const small = await load(smallPath, options);
      const errors = new Set();
      for (let free = 4 << 20, long; !long; free += 1 << 15) {
        // A download that stalls holds the room it announced.
        const stall = new AbortController();
        const body = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(1)) });
        const response = new Response(body, {
          headers: { "content-length": pages * 65536 - free },
        });
        let download;
        await new Promise((onProgress) => {
          download = load(response, { ...options, signal: stall.signal, onProgress }).catch(
            onProgress,
          );
        });
        long = await load(longPath, options).catch((error) => void errors.add(error.code));
        stall.abort();
        await download;
        await new Promise((freed) => setTimeout(freed));
      }
      return { errors: [...errors], answer: [...(await small.run([[1, 1, 1]]))[0].data] };
    },
    [SMALL, LONG],
  );
  expect(errors).toEqual(["limit"]);
  expect(answer).toEqual([11, 12, 13]);
}, 60_000);

/** Subgraphs that each call the next, the last of which takes a softmax. */
function nested(depth) {
  const graph = (op, options) => ({
    tensors: { x: { shape: [2] }, y: { shape: [2] } },
    nodes: [{ op, inputs: ["x"], outputs: ["y"], options }],
    inputs: ["x"],
    outputs: ["y"],
  });
  const calls = Array.from({ length: depth - 1 }, (_, i) =>
    graph("CALL", ["CallOptions", { subgraph: i + 1 }]),
  );
  return writeModel([...calls, graph("SOFTMAX", ["SoftmaxOptions", { beta: 1 }])]);
}

test("subgraphs nest as deep as the limit within the stack, and no deeper", async () => {
  const run = async (depth) => (await open(nested(depth), { backend: "reference" })).run([[3, 3]]);
  expect(valuesOf((await run(32))[0])).toEqual([0.5, 0.5]);
  await expectError(run(33), "limit", /nest deeper than 32/);
});
