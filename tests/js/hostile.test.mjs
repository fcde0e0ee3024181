// Whatever a caller passes, in whichever place, the outcome is a result or a FlatrunError.
import * as flatrun from "flatrun";
import { expectAffineWorks, expectError, open } from "./support/expectations.mjs";
import { affine, identity, subtraction, unary } from "./support/models.mjs";

const plain = affine();
const custom = unary("Custom", { shape: [-1] });

function fail() {
  throw new Error("a getter threw");
}

function detach(view) {
  structuredClone(view.buffer, { transfer: [view.buffer] });
  return view;
}

function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

const claiming = (length, array) => Object.defineProperty(array, "length", { value: length });

const VALUES = Object.entries({
  null: null,
  NaN: NaN,
  negative: -1,
  fraction: 0.5,
  Infinity: Infinity,
  bigint: 1n,
  symbol: Symbol(),
  empty: "",
  function: fail,
  bare: Object.create(null),
  "a URL in an object": { url: new URL("data:,"), name: 1 },
  "half a signal": { addEventListener() {} },
  holes: Array(3),
  NaNs: [NaN, NaN],
  symbols: [Symbol()],
  "throwing elements": Object.defineProperty([1, 2, 3], 1, { get: fail }),
  "throwing proxy": new Proxy({}, { get: fail, has: fail, ownKeys: fail }),
  "revoked proxy": revoked(),
  "detached floats": detach(new Float32Array(3)),
  "detached bytes in a list": [detach(new Uint8Array(3))],
  "detached buffer": detach(new Uint8Array(3)).buffer,
  DataView: new DataView(new ArrayBuffer(12)),
  "a false length": claiming(3, new Float32Array(3000)),
  "a false tag": { [Symbol.toStringTag]: "Float32Array", length: 3, 0: Symbol() },
});

/** The values that `call` throws something else for, each with what it threw. */
async function mishandled(call) {
  const found = [];
  for (const [name, value] of VALUES) {
    try {
      (await call(value))?.dispose?.();
    } catch (error) {
      const isRefusal = error instanceof flatrun.FlatrunError && error.code !== "internal";
      if (!isRefusal) found.push(`${name}: ${error}`);
    }
  }
  return found;
}

test.each(
  Object.entries({
    source: (value) => open(value),
    options: (value) => flatrun.load(plain, value),
    "inspect's source": (value) => flatrun.inspect(value),
    "inspect's options": (value) => flatrun.inspect(plain, value),
    "compare's source": (value) => flatrun.compare(value, []),
    "compare's inputs": (value) => flatrun.compare(plain, value, { threads: 1 }, { threads: 1 }),
    "compare's options": (value) => flatrun.compare(plain, [], value, value),
    tolerance: (value) => flatrun.compare(plain, [], { threads: 1 }, {}, value),
    configuration: (value) => flatrun.configure(value),
    "weights file": (value) => open(plain, { externalWeights: { file: value } }),
    device: (value) => open(plain, { backend: "webgpu", webgpu: { device: value } }),
    ...Object.fromEntries(
      "backend webgpu threads resize intermediates customOps entry externalWeights signal onProgress maxMemoryBytes"
        .split(" ")
        .map((key) => [`option ${key}`, (value) => open(plain, { [key]: value })]),
    ),
  }),
)("as the %s of a load", async (_, call) => {
  const bystander = await open(plain);
  expect(await mishandled(call)).toEqual([]);
  await expectAffineWorks(bystander);
});

test.each([
  ["float32", false],
  ["int4", false],
  ["int64", false],
  ["string", false],
  ["float32", true],
  ["string", true],
])("as an input of %s (worker: %s), or an option of its run", async (dtype, worker) => {
  const model = await open(identity({ dtype, shape: [-1] }), { worker });
  const data = dtype === "string" ? ["a"] : [1];
  for (const call of [
    (value) => model.run(value),
    (value) => model.run([value]),
    (value) => model.run({ x: value }),
    (value) => model.profile([value]),
    (value) => model.run({ data, shape: value }),
    (value) => model.run({ data, dtype: value }),
    (value) => model.run([data], value),
    (value) => model.run([data], { signal: value }),
    (value) => model.run([data], { timeoutMs: value }),
  ]) {
    expect(await mishandled(call)).toEqual([]);
  }
  expect(Array.from((await model.run([data]))[0].data, String)).toEqual(data.map(String));
});

test.each(
  Object.entries({
    kernel: (value) => value,
    shapes: (value) => ({ prepare: () => [value], run: (inputs) => inputs }),
    results: (value) => ({ run: () => value }),
    result: (value) => ({ run: () => [value] }),
    error: (value) => ({
      run() {
        throw value;
      },
    }),
  }),
)("as the %s of a custom operator", async (_, kernelOf) => {
  const bystander = await open(plain);
  const call = async (value) =>
    (await open(custom, { customOps: { Custom: () => kernelOf(value) } })).run([[1]]);
  expect(await mishandled(call)).toEqual([]);
  await expectAffineWorks(bystander);
});

test("an input that changes after it was checked is refused, or taken as it was", async () => {
  const model = await open(subtraction());
  const meddling = (meddle) => ({
    get data() {
      meddle();
      return [1, 1];
    },
  });
  const [data, shape] = [Float32Array.of(5, 7), [2]];
  const [difference] = await model.run([{ data, shape }, meddling(() => (shape[0] = 1))]);
  expect([...difference.data]).toEqual([4, 6]);
  await expectError(model.run([data, meddling(() => detach(data))]), "invalid_input", /changed/);
});
