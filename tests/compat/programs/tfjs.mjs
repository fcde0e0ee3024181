// A program written for @tensorflow/tfjs-tflite. It gives a record of all that it saw.

/** `tf` and `tflite` are the two packages. Models are at `place`, which ends in a slash. */
export async function run(tf, tflite, place) {
  const showOne = (tensor) => ({ dtype: tensor.dtype, values: tensor.arraySync() });
  const show = (result) =>
    result instanceof tf.Tensor
      ? showOne(result)
      : Object.entries(result).map(([name, tensor]) => [name, showOne(tensor)]);
  const attempt = (action) => {
    try {
      return tf.tidy(() => JSON.stringify(show(action())));
    } catch {
      return "fails";
    }
  };
  const integers = (values) => tf.tensor(values, undefined, "int32");
  const [a, b] = [tf.tensor([[10, 30]]), tf.tensor([[1, 2]])];
  const calls = {
    affine: [
      () => tf.tensor([[1, 1, 2]]),
      () => [integers([[1, 1, 2]])],
      () => tf.tensor([1, 1, 2]),
    ],
    arithmetic: [() => [a, b], () => ({ b, a }), () => a, () => ({ a }), () => ({ a, b, c: a })],
    bytes: [() => integers([[0, 10, 200]]), () => tf.tensor([[0, 10, 200]])],
    signed: [() => integers([[-100, 5, 127]])],
    negate: [() => integers([[1], [-2]]), () => integers([1, -2])],
    not: [() => tf.tensor([true, false]), () => tf.tensor(["a", "b"])],
  };

  tflite.setWasmPath("/modules/@tensorflow/tfjs-tflite/wasm/");
  const seen = {};
  for (const [name, inputs] of Object.entries(calls)) {
    const model = await tflite.loadTFLiteModel(`${place}${name}.tflite`, { numThreads: 1 });
    seen[name] = {
      isModel: model instanceof tflite.TFLiteModel,
      inputs: model.inputs,
      outputs: model.outputs,
      results: inputs.map((input) => attempt(() => model.predict(input()))),
    };
  }

  const options = { numThreads: 1, enableProfiling: true };
  const profiled = await tflite.loadTFLiteModel(`${place}negate.tflite`, options);
  attempt(() => profiled.predict(integers([[1], [2]])));
  seen.profile = profiled
    .getProfilingResults()
    .map((item) => [item.nodeType, typeof item.nodeExecMs]);
  seen.summary = profiled.getProfilingSummary().includes("NEG");
  seen.tensorsLeft = tf.memory().numTensors;
  return seen;
}
