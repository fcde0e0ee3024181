// What the tests call inside the page.

export const unpack = (json) =>
  JSON.parse(json, (_, value) => {
    if (value?.base64) return Uint8Array.fromBase64(value.base64);
    return value?.number ? Number(value.number) : value;
  });

export const onGpu = (bytes, options) =>
  globalThis.flatrun.load(bytes, { backend: "webgpu", threads: 1, ...options });

export const onReference = (bytes, options) =>
  globalThis.flatrun.load(bytes, { backend: "reference", ...options });

export const failureOf = (promise) =>
  promise.then(
    () => "no error",
    ({ code, message }) => `${code}: ${message}`,
  );

/** The largest difference: in steps for integers, and as a share of the largest value for floats. */
export function errorOf(got, wanted) {
  if (got.dtype !== wanted.dtype || String(got.shape) !== String(wanted.shape)) return Infinity;
  let [difference, size] = [0, 1e-30];
  wanted.data.forEach((value, i) => {
    if (Object.is(value, got.data[i])) return;
    difference = Math.max(difference, Math.abs(Number(got.data[i] - value)));
  });
  for (const value of wanted.data)
    if (Number.isFinite(value)) size = Math.max(size, Math.abs(value));
  return wanted.dtype === "float32" ? difference / size : difference;
}

/** Runs `body`, and gives each call that it led to of a method of WebGPU, as `{ self, args, result }`. */
export async function callsOf(type, method, body) {
  const [original, calls] = [type.prototype[method], []];
  type.prototype[method] = function (...args) {
    const result = original.apply(this, args);
    calls.push({ self: this, args, result });
    return result;
  };
  try {
    await body();
  } finally {
    type.prototype[method] = original;
  }
  return calls;
}

/**
 * Whether a run in `body` got its answer from the CPU. A program that can fault clears its flag, and
 * reads it back before all else.
 */
export async function faults(body) {
  const original = GPUBuffer.prototype.getMappedRange;
  let isFirstWordSet = false;
  GPUBuffer.prototype.getMappedRange = function (...args) {
    const bytes = original.apply(this, args);
    if (this.usage & GPUBufferUsage.MAP_READ) isFirstWordSet ||= new Uint32Array(bytes)[0] !== 0;
    return bytes;
  };
  try {
    return (await callsOf(GPUCommandEncoder, "clearBuffer", body)).length > 0 && isFirstWordSet;
  } finally {
    GPUBuffer.prototype.getMappedRange = original;
  }
}

export async function agreement({ bytes, feeds }, webgpu) {
  const [model, reference] = [await onGpu(bytes, { webgpu }), await onReference(bytes)];
  let [got, usedCpu] = [];
  const { length: dispatches } = await callsOf(
    GPUComputePassEncoder,
    "dispatchWorkgroups",
    async () => {
      usedCpu = await faults(async () => (got = await model.run(feeds)));
    },
  );
  const errors = (await reference.run(feeds)).map((wanted, i) => errorOf(got[i], wanted));
  const onCpu = model.placement.filter(({ backend }) => backend === "cpu");
  model.dispose();
  reference.dispose();
  return { onCpu, errors, usedCpu, dispatches };
}

/** A device with no optional feature, and the least limits. */
export async function newDevice() {
  return (await navigator.gpu.requestAdapter()).requestDevice();
}

/** Makes flatrun take the software adapter for hardware, in this page. */
export function passForHardware() {
  Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
  for (const name of ["architecture", "description"]) {
    Object.defineProperty(GPUAdapterInfo.prototype, name, { value: "" });
  }
}

export async function readBack(device, { buffer }, type, count) {
  const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
  const staging = device.createBuffer({ size: buffer.size, usage });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  return new type(staging.getMappedRange(), 0, count).slice();
}
