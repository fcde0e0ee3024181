// A program written for @litertjs/tfjs-interop. It gives a record of all that it saw.
import { getWebGpuDevice, loadAndCompile, loadLiteRt } from "@litertjs/core";
import { litertToTfjs, runWithTfjsTensors, tfjsToLitert } from "@litertjs/tfjs-interop";
import { WebGPUBackend } from "@tensorflow/tfjs-backend-webgpu";
import "@tensorflow/tfjs-backend-cpu";
import * as tf from "@tensorflow/tfjs-core";

async function show(tensors) {
  const entries = Object.entries(tensors).map(async ([key, tensor]) => {
    const shown = { dtype: tensor.dtype, values: await tensor.array() };
    tensor.dispose();
    return [key, shown];
  });
  return Object.fromEntries(await Promise.all(entries));
}

export async function run(backend, accelerator) {
  await loadLiteRt("/modules/@litertjs/core/wasm/");
  if (backend === "webgpu") {
    const device = getWebGpuDevice();
    tf.removeBackend("webgpu");
    tf.registerBackend("webgpu", () => new WebGPUBackend(device, device.adapterInfo));
    // Else such small tensors would be computed on the CPU.
    tf.env().set("WEBGPU_CPU_FORWARD", false);
  }
  await tf.setBackend(backend);
  const compile = (name) => loadAndCompile(`/models/${name}.tflite`, { accelerator });
  const [negate, arithmetic] = [await compile("floats"), await compile("arithmetic")];
  const doubled = (values) => tf.tidy(() => tf.mul(tf.tensor([values]), 2));
  const [x, left, right] = [
    [0.5, 0.5, 1],
    [1, 2],
    [5, 15],
  ].map(doubled);

  const converted = tfjsToLitert(x);
  const seen = {
    place: converted.accelerator,
    roundTrip: await show([litertToTfjs(converted)]),
    lone: await show(await runWithTfjsTensors(negate, x)),
    listed: await show(await runWithTfjsTensors(arithmetic, [left, right])),
    byKey: await show(await runWithTfjsTensors(arithmetic, "product", { left, right })),
    signature: await show(await runWithTfjsTensors(arithmetic.signatures.sum, { left, right })),
  };
  converted.delete();
  tf.dispose([x, left, right]);
  return { ...seen, leaked: tf.memory().numTensors };
}
