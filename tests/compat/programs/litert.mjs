// A program written for @litertjs/core. It gives a record of all that it saw.
import * as litert from "@litertjs/core";

const { loadAndCompile, Tensor } = litert;

const outcome = async (action) => {
  try {
    await action();
    return "works";
  } catch (error) {
    return error instanceof litert.LiteRtNotLoadedError ? "not loaded" : "fails";
  }
};

const mapValues = async (values, convert) =>
  Promise.all(Object.entries(values).map(async ([key, value]) => [key, await convert(value)]));

async function show(tensor) {
  const data = await tensor.data();
  const { type, accelerator, bufferType } = tensor;
  return { type, accelerator, bufferType, array: data.constructor.name, data: [...data] };
}

function describe(runner) {
  const plain = ({ shape, supportedBufferTypes, ...rest }) => ({
    ...rest,
    shape: [shape.constructor.name, ...shape],
    bufferTypes: [...supportedBufferTypes],
  });
  const { key, options } = runner;
  const [inputs, outputs] = [runner.getInputDetails(), runner.getOutputDetails()];
  return {
    key,
    accelerator: options.accelerator,
    inputs: inputs.map(plain),
    outputs: outputs.map(plain),
  };
}

const floats = (...values) => new Tensor(Float32Array.from(values), [1, values.length]);

async function useTensors(seen) {
  const source = Int32Array.of(9, 1, 2).subarray(1);
  const tensor = Tensor.fromTypedArray(source);
  source.fill(0);
  tensor.toTypedArray().fill(0);
  const moved = await (await tensor.copyTo("wasm")).moveTo(litert.TensorBufferType.HOST_MEMORY);
  let deletions = 0;
  const watched = new Tensor(new Uint8Array(1), undefined, undefined, () => deletions++);
  watched.delete();
  watched.delete();
  seen.tensors = [await show(tensor), await show(moved), watched.deleted, deletions];
  seen.tensorMistakes = await mapValues(
    {
      shape: () => new Tensor(new Float32Array(3), [2, 2]),
      type: () => new Tensor(new Float64Array(1)),
      deleted: () => watched.data(),
      gpuBuffer: () => tensor.toGpuBuffer(),
      place: () => tensor.copyTo("tape"),
    },
    outcome,
  );
}

async function useSignatures(seen) {
  const reader = (await fetch("/models/arithmetic.tflite")).body.getReader();
  const model = await loadAndCompile(reader, { accelerator: "wasm" });
  const [left, right] = [floats(1, 2), floats(10, 30)];
  seen.signatures = [describe(model), await mapValues(model.signatures, describe)];
  seen.byPosition = await mapValues(await model.run([left, right]), show);
  seen.byName = await mapValues(await model.run({ left, right, spare: left }), show);
  seen.byKey = await mapValues(await model.run("product", { left, right }), show);
  seen.byRunner = await mapValues(await model.signatures.product.run([left, right]), show);
  seen.runMistakes = await mapValues(
    {
      count: () => model.run(left),
      name: () => model.run({ left }),
      key: () => model.run("quotient", [left, right]),
      type: () => model.run([left, new Tensor(new Int32Array(2), [1, 2])]),
      shape: () => model.run([left, floats(1, 2, 3)]),
      flat: () => model.run([left, new Tensor(new Float32Array(2))]),
    },
    outcome,
  );
  model.delete();
  seen.deleted = [model.deleted, await outcome(() => model.run([left, right]))];
}

async function useModels(seen) {
  const options = { accelerator: "wasm", cpuOptions: { numThreads: 1 } };
  const bytes = new Uint8Array(await (await fetch("/models/bytes.tflite")).arrayBuffer());
  const uses = {
    bytes: [bytes, new Tensor(Uint8Array.of(0, 10, 200), Int32Array.of(1, 3))],
    negate: [new URL("/models/negate.tflite", location), new Tensor(Int32Array.of(1, -2), [2, 1])],
  };
  seen.models = await mapValues(uses, async ([source, input]) => {
    const model = await loadAndCompile(source, options);
    return [describe(model), await mapValues(await model.run(input), show)];
  });
  seen.dynamic = describe(await loadAndCompile("/models/affine.tflite", options));
  seen.notAModel = await outcome(() => loadAndCompile(new Uint8Array(64), options));
}

export async function onCpu() {
  const seen = { exports: Object.keys(litert), bufferTypes: litert.TensorBufferType };
  seen.early = await outcome(() => loadAndCompile("/models/affine.tflite"));
  const loading = litert.loadLiteRt("/modules/@litertjs/core/wasm/");
  seen.loading = [litert.getGlobalLiteRtPromise() === loading, await outcome(litert.unloadLiteRt)];
  seen.loaded = [
    (await loading) instanceof litert.LiteRt,
    litert.getDefaultEnvironment() instanceof litert.Environment,
    await outcome(() => litert.loadLiteRt("/modules/@litertjs/core/wasm/")),
  ];
  const features = ["relaxedSimd", "threads", "jspi"];
  seen.features = await Promise.all(features.map(litert.supportsFeature));
  await useTensors(seen);
  await useSignatures(seen);
  await useModels(seen);
  const last = await loadAndCompile("/models/affine.tflite", { accelerator: "wasm" });
  litert.unloadLiteRt();
  seen.unloaded = [last.deleted, await outcome(litert.getGlobalLiteRt)];
  return seen;
}

export async function onGpu() {
  await litert.loadLiteRt("/modules/@litertjs/core/wasm/");
  const device = litert.getWebGpuDevice();
  const model = await loadAndCompile("/models/arithmetic.tflite");
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  const buffer = device.createBuffer({ size: 8, usage });
  device.queue.writeBuffer(buffer, 0, Float32Array.of(10, 30));
  const [left, right] = [
    await floats(1, 2).moveTo("webgpu"),
    new Tensor(buffer, [1, 2], "float32"),
  ];
  const first = await model.run({ left, right });
  const second = await model.run({ left: floats(1, 1), right: first.more });
  const onWasm = await loadAndCompile("/models/arithmetic.tflite", { accelerator: "wasm" });
  return {
    model: [litert.isWebGPUSupported(), describe(model), model.isFullyAccelerated],
    first: await mapValues(first, show),
    second: await mapValues(second, show),
    onWasm: await mapValues(await onWasm.run({ left, right }), show),
    bytes: await show(await new Tensor(Uint8Array.of(1, 2, 3)).copyTo("webgpu")),
    buffers: [right.toGpuBuffer() === buffer, await outcome(() => right.toTypedArray())],
    moved: [await show(await first.less.moveTo("wasm")), first.less.deleted],
  };
}
