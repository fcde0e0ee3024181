import { expectAffineWorks, expectError, open, valuesOf } from "./support/expectations.mjs";
import { affine, identity, subtraction, unary } from "./support/models.mjs";

const zeros = (length) => new Float32Array(length);

test("a lone input comes in any of its forms", async () => {
  const model = await open(affine());
  const data = Float32Array.of(1, 2, 3);
  const tensor = { dtype: "float32", shape: [1, 3], data };
  for (const inputs of [data, [data], [[1, 2, 3]], { data }, tensor, [tensor]]) {
    expect(valuesOf((await model.run(inputs))[0])).toEqual([11, 14, 19]);
  }
  expect(valuesOf((await model.run({ x: tensor })).y)).toEqual([11, 14, 19]);
});

describe("shapes", () => {
  const shapeFor = async (declared, input, options) =>
    (await open(identity({ shape: declared }), options)).runSync(input)[0].shape;

  test.each([
    [[2, 3], zeros(6), [2, 3]],
    [[], zeros(1), []],
    [[2, -1], zeros(6), [2, 3]],
    [[-1, -1, 2], zeros(6), [1, 3, 2]],
    [[-1, -1, 2], { data: zeros(6), shape: [3, 1, 2] }, [3, 1, 2]],
    [undefined, zeros(6), [6]],
    [undefined, { data: zeros(6), shape: [1, 2, 3] }, [1, 2, 3]],
  ])("%j settles on one", async (declared, input, expected) => {
    expect(await shapeFor(declared, input)).toEqual(expected);
  });

  test.each([
    [[2, 3], zeros(5), /5 values where \[2,3\] has 6/],
    [[2, -1], zeros(5), /5 values fit no such shape/],
    [[1, -1, -1], zeros(4), /give one/],
    [[-1, -1, -1], zeros(4), /give one/],
    [[2, 3], { data: zeros(6), shape: [3, 2] }, /resize: "any"/],
    [[-1], { data: zeros(6), shape: [1, 6] }, /shape \[1,6\]/],
    [[-1], { data: zeros(6), shape: [5] }, /6 values where \[5\] has 5/],
    [[-1], { data: zeros(1), shape: [-1] }, /whole numbers/],
    [[-1, -1], { data: zeros(3), shape: [1.5, 2] }, /whole numbers/],
    [[-1, -1], { data: zeros(0), shape: [2 ** 32, 0] }, /whole numbers/],
    [[-1], { data: zeros(1), shape: 1 }, /an Array/],
  ])("%j refuses a misfit", (declared, input, message) =>
    expectError(shapeFor(declared, input), "invalid_input", message),
  );

  test('resize: "any" frees fixed dimensions and the rank, up to 8', async () => {
    const any = { resize: "any" };
    expect(await shapeFor([2, 3], { data: zeros(4), shape: [1, 2, 2] }, any)).toEqual([1, 2, 2]);
    await expectError(
      shapeFor([1], { data: zeros(1), shape: Array(9).fill(1) }, any),
      "limit",
      /rank 9/,
    );
  });

  test("outputs follow a batch that changes on every run", async () => {
    const model = await open(affine());
    for (const batch of [2, 1, 100_000, 0, 3]) {
      const [y] = model.runSync(zeros(batch * 3).fill(batch));
      expect(y.shape).toEqual([batch, 3]);
      expect(y.data.every((value, i) => value === batch * ((i % 3) + 1) + 10)).toBe(true);
    }
    expect(model.inputs[0].shape).toEqual([-1, 3]);
  });

  test("the model still works after shapes that it cannot take", async () => {
    const model = await open(affine(), { resize: "any", maxMemoryBytes: 1 << 20 });
    await expectError(model.run({ data: zeros(4), shape: [1, 4] }), "invalid_input", /MUL/);
    await expectAffineWorks(model);
    for (const values of [3 << 16, 3 << 20]) {
      await expectError(model.run(zeros(values)), "limit", /memory cap/);
      await expectAffineWorks(model);
    }
  });
});

describe("records", () => {
  test("match inputs by name, in any order", async () => {
    const model = await open(subtraction());
    expect(valuesOf(model.runSync({ b: [1], a: [5] }).difference)).toEqual([4]);
  });

  test("take any name", async () => {
    const model = await open(subtraction("__proto__", "constructor", "__proto__"));
    const outputs = model.runSync({ ["__proto__"]: [5], constructor: [2] });
    expect(Object.entries(outputs).map(([key, t]) => [key, valuesOf(t)])).toEqual([
      ["__proto__", [3]],
    ]);
    await expectError(
      model.run({ ["__proto__"]: [5] }),
      "invalid_input",
      /"constructor" is missing/,
    );
  });

  test("may look like a tensor", async () => {
    const two = await open(subtraction("data", "shape"));
    expect(valuesOf(two.runSync({ data: [5], shape: [1] }).difference)).toEqual([4]);
    const one = await open(unary("NEG", { name: "data", shape: [1] }, { shape: [1] }));
    expect(valuesOf(one.runSync({ data: [5] }).y)).toEqual([-5]);
    expect(valuesOf(one.runSync({ data: [5], shape: [1] })[0])).toEqual([-5]);
  });

  test("are refused where two tensors share a name", async () => {
    const model = await open(subtraction("same", "same"));
    await expectError(
      model.run({ same: [1] }),
      "invalid_input",
      /Several tensors are named "same"/,
    );
    expect(valuesOf(model.runSync([[5], [1]])[0])).toEqual([4]);
  });
});

test.each([
  [{ a: [1] }, /"b" is missing; the inputs are "a", "b"/],
  [{ a: [1], b: [1], "c\x1b": [1] }, /no input "c\?"/],
  [[[1]], /takes 2 input\(s\) \("a", "b"\), but was given 1/],
  [[1, 2, 3], /An Array is the list of inputs/],
  [zeros(1), /was given 1/],
  [undefined, /not Undefined/],
  [new Map(), /not Map/],
])("refuses the inputs %o, and then runs", async (inputs, message) => {
  const model = await open(subtraction());
  await expectError(model.run(inputs), "invalid_input", message);
  expect(valuesOf(model.runSync([[5], [1]])[0])).toEqual([4]);
});
