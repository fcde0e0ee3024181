// Choosing the backend, sharing a graph with the CPU, faults of the device, and what a run costs.
import { affine } from "../js/support/models.mjs";
import { conv, depthwise, graph, quantized, RELU6, strided } from "./support/graphs.mjs";
import { inPage, newPage, requested } from "./support/page.mjs";

const GPU_FILE = "/dist/flatrun-webgpu.js";
const AFFINE = { bytes: affine() };

/** 100 million multiplications, a CUMSUM that only the CPU has, and a small RELU after it. */
const LARGE = graph((g) => {
  const features = conv(g, g.input([1, 40, 40, 32]), [32, 80], 5, strided(), {
    shape: [1, 40, 40, 80],
  });
  const means = g.op("MEAN", [features, g.ints([1, 2])]);
  return g.op("RELU", [g.op("CUMSUM", [means, g.ints([1], [])])]);
});

const MIXED = graph((g) => {
  const first = conv(g, g.input([1, 4, 4, 4]), [4, 4]);
  return g.op("ADD", [first, conv(g, g.op("CUMSUM", [first, g.ints([1], [])]), [4, 4])]);
});

describe("auto", () => {
  test("says why it chose the CPU, and never fetches the GPU's code", async () => {
    const reasons = await (
      await newPage()
    )(
      async ({ load, failureOf }, small, large) => {
        const reasonFor = async ({ bytes }) => {
          const { backend, device, placement } = await load(bytes);
          return `${backend} ${device} ${placement[0].reason}`;
        };
        const reasons = [await reasonFor(small), await reasonFor(large)];
        navigator.gpu.requestAdapter = async () => null;
        reasons.push(
          await reasonFor(large),
          await failureOf(load(large.bytes, { backend: "webgpu" })),
        );
        delete Navigator.prototype.gpu;
        return [
          ...reasons,
          await reasonFor(large),
          await failureOf(load(large.bytes, { backend: "webgpu" })),
        ];
      },
      AFFINE,
      LARGE,
    );
    const wanted = [
      /^cpu undefined .*too small/,
      /^cpu undefined .*software/,
      /^cpu undefined .*no WebGPU adapter/,
      /^backend: .*no WebGPU adapter/,
      /^cpu undefined .*no navigator.gpu/,
      /^backend: .*no navigator.gpu/,
    ];
    expect(reasons).toEqual(wanted.map((pattern) => expect.stringMatching(pattern)));
    expect(requested.has(GPU_FILE)).toBe(false);
  });

  test("wants more work for a GPU where the CPU has more threads, or integer weights", async () => {
    const layer = (options) =>
      graph((g) => {
        const operands = [g.input([600, 512]), g.constant([128, 512], options)];
        return g.op("FULLY_CONNECTED", operands, {}, { shape: [600, 128] });
      });
    const backends = await (
      await newPage()
    )(
      async ({ load, passForHardware }, floats, integers) => {
        passForHardware();
        const backendOf = async ({ bytes }, threads) => (await load(bytes, { threads })).backend;
        return [
          await backendOf(floats, 1),
          await backendOf(floats, 2),
          await backendOf(integers, 1),
        ];
      },
      layer(),
      layer(quantized("int8", 0.01)),
    );
    expect(backends).toEqual(["webgpu", "cpu", "cpu"]);
  });

  test("leaves small islands to the CPU, and all once the device is lost, even during a run", async () => {
    const result = await (
      await newPage()
    )(async ({ load, passForHardware, errorOf }, { bytes, feeds: [{ data }] }) => {
      passForHardware();
      const resize = "any";
      const feeds = { shape: [1, 10, 40, 32], data: data.slice(0, 12800) };
      const [model, idle] = [await load(bytes, { resize }), await load(bytes, { resize })];
      const placement = model.placement.map(({ backend, reason }) => reason ?? backend);
      const [wanted] = await (await load(bytes, { backend: "cpu", resize })).run(feeds);
      const running = model.run(feeds);
      model.device.destroy();
      const outputs = [await running, await model.run(feeds), await idle.run(feeds)];
      const errors = outputs.map(([y]) => errorOf(y, wanted) < 1e-4);
      return { backend: model.backend, placement, errors, after: model.placement[0] };
    }, LARGE);
    expect(result).toEqual({
      backend: "webgpu",
      placement: [
        "webgpu",
        "webgpu",
        "it has no GPU kernel",
        expect.stringMatching(/too little work/),
      ],
      errors: [true, true, true],
      after: expect.objectContaining({
        backend: "cpu",
        kernel: "tuned",
        reason: expect.stringMatching(/device was lost/),
      }),
    });
    expect(requested.has(GPU_FILE)).toBe(true);
  });
});

test("GPU and CPU nodes mix, in a fork and in a worker too, and a profile times them", async () => {
  const result = await inPage(async ({ onGpu, onReference, errorOf }, { bytes, feeds }) => {
    const [wanted] = await (await onReference(bytes)).run(feeds);
    const parent = await onGpu(bytes);
    const [fork, inWorker] = [await parent.fork(), await onGpu(bytes, { worker: true })];
    parent.dispose();
    const results = [];
    for (const model of [fork, inWorker]) {
      const times = await model.profile(feeds);
      const isRight = errorOf((await model.run(feeds))[0], wanted) < 1e-5;
      results.push({
        isRight,
        nodes: times.map(({ backend }) => backend),
        timed: times[0].ms + times[2].ms > 0,
      });
      model.dispose();
    }
    return results;
  }, MIXED);
  const wanted = { isRight: true, nodes: ["webgpu", "cpu", "webgpu", "webgpu"], timed: true };
  expect(result).toEqual([wanted, wanted]);
});

test("a tensor past the device's limit stays on the CPU", async () => {
  const result = await inPage(async ({ onGpu, newDevice }, { bytes }) => {
    const device = await newDevice();
    const { maxStorageBuffersPerShaderStage, minUniformBufferOffsetAlignment, maxBufferSize } =
      device.limits;
    const limits = {
      maxStorageBuffersPerShaderStage,
      minUniformBufferOffsetAlignment,
      maxBufferSize,
    };
    Object.defineProperty(device, "limits", {
      value: { ...limits, maxStorageBufferBindingSize: 1024 },
    });
    const model = await onGpu(bytes, { webgpu: { device } });
    const runWith = async (rows) => {
      const [y] = await model.run(new Float32Array(3 * rows).fill(2));
      return [y.data.at(-1), model.placement[0].reason ?? model.placement[0].backend];
    };
    return [await runWith(100), await runWith(2)];
  }, AFFINE);
  expect(result).toEqual([
    [16, expect.stringMatching(/limit of 1024 bytes/)],
    [16, "webgpu"],
  ]);
});

test("a lost device is an error of the webgpu backend, and a new load works", async () => {
  const result = await inPage(async ({ onGpu, failureOf }, { bytes }) => {
    const model = await onGpu(bytes);
    const running = model.run([[1, 1, 2]]);
    model.device.destroy();
    const loading = onGpu(bytes);
    const failures = [await failureOf(running), await failureOf(model.run([[1, 1, 2]]))];
    return [...failures, String((await (await loading).run([[1, 1, 2]]))[0].data)];
  }, AFFINE);
  const lost = expect.stringMatching(/^backend: The WebGPU device was lost/);
  expect(result).toEqual([lost, lost, "11,12,16"]);
});

test("a validation error is reported, at load and in a run, and the model then works", async () => {
  const result = await inPage(async ({ onGpu, newDevice, failureOf }, { bytes }) => {
    const webgpu = { device: await newDevice() };
    webgpu.device.createBindGroup = (descriptor) =>
      GPUDevice.prototype.createBindGroup.call(webgpu.device, { ...descriptor, entries: [] });
    const atLoad = await failureOf(onGpu(bytes, { webgpu }));
    delete webgpu.device.createBindGroup;
    const model = await onGpu(bytes, { webgpu });
    const { prototype } = GPUComputePassEncoder;
    const original = prototype.dispatchWorkgroups;
    prototype.dispatchWorkgroups = function () {
      original.call(this, 1 << 20);
    };
    const inRun = await failureOf(model.run([[1, 1, 2]]));
    prototype.dispatchWorkgroups = original;
    return [atLoad, inRun, String((await model.run([[1, 1, 2]]))[0].data)];
  }, AFFINE);
  expect(result).toEqual([
    expect.stringMatching(/^backend: .*entries/),
    expect.stringMatching(/^backend: .*1048576/),
    "11,12,16",
  ]);
});

test("dispose destroys every buffer, also after a resize and with calls waiting, but not the device", async () => {
  const result = await inPage(async ({ onGpu, newDevice, callsOf }, { bytes }) => {
    const device = await newDevice();
    let created;
    const destroyed = await callsOf(GPUBuffer, "destroy", async () => {
      created = await callsOf(GPUDevice, "createBuffer", async () => {
        const model = await onGpu(bytes, { webgpu: { device } });
        const [x] = await model.run(new Float32Array(6), { outputs: "gpu" });
        const calls = Promise.allSettled([model.run(x), model.run(x)]);
        x[Symbol.dispose]();
        model.dispose();
        await calls;
      });
    });
    const left = created.filter(({ result }) => !destroyed.some(({ self }) => self === result));
    const again = await onGpu(bytes, { webgpu: { device } });
    return {
      some: created.length > 5,
      left: left.length,
      y: String((await again.run([[1, 1, 2]]))[0].data),
    };
  }, AFFINE);
  expect(result).toEqual({ some: true, left: 0, y: "11,12,16" });
});

test("a steady run is one submit of a dispatch for each layer, and a resize reuses what it can", async () => {
  const model = graph((g) => {
    const x = conv(g, g.input([1, 16, 16, 3]), [3, 8], 3, strided(2, RELU6));
    const expanded = g.op("HARD_SWISH", [conv(g, x, [8, 16])]);
    return g.op("RELU", [g.op("ADD", [x, conv(g, depthwise(g, expanded, 16), [16, 8])])]);
  });
  const counts = await inPage(async ({ onGpu, callsOf }, { bytes, feeds }) => {
    const gpu = await onGpu(bytes, { resize: "any" });
    const count = async (type, method, inputs = feeds) =>
      (await callsOf(type, method, () => gpu.run(inputs))).length;
    const zeros = (side) => [
      { shape: [1, side, side, 3], data: new Float32Array(side * side * 3) },
    ];
    await gpu.run(feeds);
    await gpu.run(feeds);
    return {
      submits: await count(GPUQueue, "submit"),
      dispatches: await count(GPUComputePassEncoder, "dispatchWorkgroups"),
      buffers: await count(GPUDevice, "createBuffer"),
      bindGroups: await count(GPUDevice, "createBindGroup"),
      shadersForNewShape: await count(GPUDevice, "createShaderModule", zeros(20)),
      // Only the uniforms and the input.
      uploadsForNewShape: await count(GPUQueue, "writeBuffer", zeros(24)),
    };
  }, model);
  expect(counts).toEqual({
    submits: 1,
    dispatches: 4,
    buffers: 0,
    bindGroups: 0,
    shadersForNewShape: 0,
    uploadsForNewShape: 2,
  });
});

describe("GpuTensor", () => {
  test("goes from a canvas through two models with no copy to the CPU", async () => {
    const models = [
      [3, 4],
      [4, 3],
    ].map((channels) => graph((g) => conv(g, g.input([1, 8, 12, channels[0]]), channels, 3)));
    const result = await inPage(
      async ({ onGpu, onReference, imageToTensor, callsOf, readBack, errorOf }, models) => {
        const [first, second] = [await onGpu(models[0].bytes), await onGpu(models[1].bytes)];
        const data = Uint8ClampedArray.from({ length: 4 * 20 * 20 }, (_, i) =>
          i % 4 === 3 ? 255 : (i * 37) % 256,
        );
        const canvas = new OffscreenCanvas(20, 20);
        canvas.getContext("2d").putImageData(new ImageData(data, 20), 0, 0);
        const options = { fit: "contain", range: [-1, 1] };
        let y;
        const mappings = await callsOf(GPUBuffer, "mapAsync", async () => {
          const { tensor } = await imageToTensor(canvas, first.inputs[0], {
            ...options,
            device: first.device,
          });
          [y] = await second.run(await first.run(tensor, { outputs: "gpu" }), { outputs: "gpu" });
        });
        let wanted = [
          (await imageToTensor({ data, width: 20, height: 20 }, first.inputs[0], options)).tensor,
        ];
        for (const { bytes } of models) wanted = await (await onReference(bytes)).run(wanted);
        const got = { ...y, data: await readBack(first.device, y, Float32Array, 8 * 12 * 3) };
        return { mappings: mappings.length, isRight: errorOf(got, wanted[0]) < 1e-5 };
      },
      models,
    );
    expect(result).toEqual({ mappings: 0, isRight: true });
  });

  test("imageToTensor quantises and lays out planes as it does on the CPU", async () => {
    const errors = await inPage(async ({ imageToTensor, newDevice, readBack, errorOf }) => {
      const device = await newDevice();
      const picture = {
        data: Array.from({ length: 3 * 31 * 17 }, (_, i) => (i * 53) % 256),
        width: 31,
        height: 17,
      };
      const quantization = { scales: [1 / 128], zeroPoints: [-1], axis: 0 };
      const errors = [];
      for (const [info, type] of [
        [{ dtype: "int8", shape: [1, 3, 7, 9], quantization }, Int8Array],
        [{ dtype: "uint8", shape: [1, 40, 33, 1] }, Uint8Array],
      ]) {
        const convert = (options) =>
          imageToTensor(picture, { name: "x", index: 0, ...info }, { fit: "cover", ...options });
        const [{ tensor: wanted }, { tensor }] = [await convert(), await convert({ device })];
        errors.push(
          errorOf(
            { ...tensor, data: await readBack(device, tensor, type, wanted.data.length) },
            wanted,
          ) <= 1,
        );
      }
      return errors;
    });
    expect(errors).toEqual([true, true]);
  });

  test("reaches and leaves nodes of the CPU, and a wrong one is refused", async () => {
    const model = graph((g) => {
      const x = g.input([1, 3]);
      return [g.op("CUMSUM", [x, g.ints([1], [])]), x];
    });
    const result = await inPage(
      async ({ onGpu, onReference, newDevice, readBack, failureOf }, first, second) => {
        const [source, sums] = [await onGpu(first.bytes), await onGpu(second.bytes)];
        const [x] = await source.run([[1, 1, 2]], { outputs: "gpu" });
        const outputs = await sums.run(x, { outputs: "gpu" });
        const foreign = (await newDevice()).createBuffer({
          size: 16,
          usage: GPUBufferUsage.COPY_SRC,
        });
        return [
          ...(await Promise.all(
            outputs.map(async (y) => String(await readBack(sums.device, y, Float32Array, 3))),
          )),
          await failureOf(source.run({ ...x, dtype: "int32" })),
          await failureOf(source.run({ ...x, shape: [9, 3] })),
          await failureOf(source.run({ ...x, buffer: foreign })),
          await failureOf((await onReference(first.bytes)).run(x)),
        ];
      },
      AFFINE,
      model,
    );
    const failures = [
      /^invalid_input: .*of int32/,
      /^invalid_input: .*108 are needed/,
      /^invalid_input: .*could not be read/,
      /^backend: A GpuTensor needs/,
    ];
    expect(result).toEqual([
      "11,23,39",
      "11,12,16",
      ...failures.map((pattern) => expect.stringMatching(pattern)),
    ]);
  });
});
