import { FlatrunError, load } from "flatrun";

const loaded = [];
afterEach(() => loaded.splice(0).forEach((model) => model.dispose()));

/** Loads a model for the length of one test. */
export async function open(source, options) {
  const model = await load(source, { backend: "cpu", threads: 1, ...options });
  loaded.push(model);
  return model;
}

/** `action` is a promise or a function. Resolves to the error. */
export async function expectError(action, code, message) {
  const outcome = (async () => (typeof action === "function" ? action() : action))();
  const error = await outcome.then(
    () => "no error",
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(error instanceof FlatrunError).toBe(true);
  return error;
}

export const valuesOf = (tensor) => [...tensor.data];

/** Of the model `affine`. */
export async function expectAffineWorks(model) {
  const [y] = await model.run(Float32Array.of(1, 1, 2));
  expect(y).toEqual({ dtype: "float32", shape: [1, 3], data: Float32Array.of(11, 12, 16) });
}
