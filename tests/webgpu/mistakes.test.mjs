// Mistakes that other runtimes' GPU backends have shipped.
import { conv, depthwise, graph, quantized, RELU6, strided } from "./support/graphs.mjs";
import { expectAgreement, inPage } from "./support/page.mjs";

const KEEP_DIMS = { Reducer: { keep_dims: true } };

test.each(
  Object.entries({
    "a tensor that is an output and another node's input": (g) => {
      const first = conv(g, g.input([1, 5, 5, 4]), [4, 8]);
      const second = g.op("RELU", [first]);
      return [first, second, conv(g, second, [8, 4]), first];
    },
    "PAD at rank 3": ({ op, input, ints }) =>
      op("PAD", [input([3, 5, 6]), ints([1, 0, 2, 1, 0, 3], [3, 2])]),
    "ADD of [20,128,128] and [1,1,128,128]": ({ op, input }) =>
      op("ADD", [input([20, 128, 128]), input([1, 1, 128, 128])]),
    "a mask that is broadcast after BATCH_MATMUL": ({ op, input }) =>
      op("ADD", [
        op("BATCH_MATMUL", [input([2, 3, 8, 4]), input([2, 3, 4, 8])]),
        input([2, 1, 1, 8]),
      ]),
    "attention at rank 3": ({ op, input, ints }) => {
      const keys = op("TRANSPOSE", [input([2, 7, 12]), ints([0, 2, 1])]);
      const scores = op("BATCH_MATMUL", [input([2, 7, 12]), keys]);
      return op("BATCH_MATMUL", [
        op("SOFTMAX", [scores], { Softmax: { beta: 1 } }),
        input([2, 7, 12]),
      ]);
    },
    "a batch of 2 whose items differ": (g) => {
      const features = depthwise(
        g,
        conv(g, g.input([2, 9, 9, 3]), [3, 8], 3, strided(2, RELU6)),
        8,
      );
      return g.op("MUL", [features, g.op("MEAN", [features, g.ints([1, 2])], KEEP_DIMS)]);
    },
    "a SAME convolution of stride 10 on 17 x 18": (g) =>
      conv(g, g.input([1, 17, 18, 3]), [3, 5], 3, strided(10)),
  }),
)("%s", (_, build) => expectAgreement(graph(build)));

test("ten runs with alternating inputs", async () => {
  const model = graph((g) => {
    const x = g.input([1, 6, 6, 4]);
    return g.op("ADD", [x, conv(g, depthwise(g, conv(g, x, [4, 8]), 8), [8, 4])]);
  });
  const errors = await inPage(async ({ onGpu, onReference, errorOf }, { bytes, feeds }) => {
    const [gpu, reference] = [await onGpu(bytes), await onReference(bytes)];
    const inputs = [feeds[0].data, feeds[0].data.toReversed()];
    const buffer = new Float32Array(inputs[0].length);
    // They overlap, and share one buffer that is refilled at once.
    const runs = Array.from({ length: 10 }, (_, i) => (buffer.set(inputs[i % 2]), gpu.run(buffer)));
    return (await Promise.all(runs)).map(([y], i) =>
      errorOf(y, reference.runSync([inputs[i % 2]])[0]),
    );
  }, model);
  expect(errors.map((error) => error < 1e-5)).toEqual(Array(10).fill(true));
});

test("a dispatch of more than 65,535 groups, for a 4000-pixel image", async () => {
  const [rows, columns] = [4001, 2099];
  const model = graph(({ op, input }) => op("ADD", [input([rows, 1]), input([1, columns])]));
  const result = await inPage(async ({ onGpu, callsOf }, { bytes, feeds }) => {
    const gpu = await onGpu(bytes);
    let sums;
    const [{ args }] = await callsOf(
      GPUComputePassEncoder,
      "dispatchWorkgroups",
      async () => ([sums] = await gpu.run(feeds)),
    );
    gpu.dispose();
    const [a, b] = feeds.map(({ data }) => Float32Array.from(data));
    const isRight = sums.data.every(
      (sum, i) => sum === Math.fround(a[Math.floor(i / b.length)] + b[i % b.length]),
    );
    return { isRight, count: sums.data.length, groups: args[0] * args[1] };
  }, model);
  expect(result).toMatchObject({ isRight: true, count: rows * columns });
  expect(result.groups).toBeGreaterThan(65535);
});

test("int8 FULLY_CONNECTED whose weight rows have large sums", async () => {
  const depth = 4096;
  const model = graph(({ op, input, constant }) => {
    const x = input([2, depth], { ...quantized("int8", 1, -128), span: [126, 128] });
    const weights = constant([4, depth], {
      ...quantized("int8", 1),
      values: Array(4 * depth).fill(127),
    });
    // The sums are near 2^27, where a float32 steps by 8, and the bias takes nearly all of them back.
    const bias = constant([4], {
      dtype: "int32",
      values: [0, 1, 2, 3].map((n) => n * 40 - 127 * 254.5 * depth),
    });
    return op("FULLY_CONNECTED", [x, weights, bias], {}, quantized("int16", 1));
  });
  await expectAgreement(model, 0);
});

describe("in f16", () => {
  const HALVES = { precision: "f16" };
  const identity = ({ op, constant }, x, channels) => {
    const values = Array.from({ length: channels ** 2 }, (_, i) =>
      Number(i % (channels + 1) === 0),
    );
    return op("FULLY_CONNECTED", [x, constant([channels, channels], { values })]);
  };

  test("SUM over 112 x 112 values of 10", async () => {
    const model = graph((g) => {
      const tens = identity(g, g.input([1, 112, 112, 4], { span: [10, 10] }), 4);
      return g.op("SUM", [tens, g.ints([0])]);
    });
    await expectAgreement(model, 0, HALVES);
  });

  test("a layer norm of MEAN, SUB and SQRT, with values near 800", async () => {
    const model = graph((g) => {
      const x = identity(g, g.input([3, 64], { span: [790, 810] }), 64);
      const centred = g.op("SUB", [x, g.op("MEAN", [x, g.ints([1])], KEEP_DIMS)]);
      const variance = g.op("MEAN", [g.op("MUL", [centred, centred]), g.ints([1])], KEEP_DIMS);
      return g.op("DIV", [centred, g.op("SQRT", [variance])]);
    });
    await expectAgreement(model, 1e-4, HALVES);
  });

  test("layers store halves, and stay close", async () => {
    const model = graph((g) =>
      conv(g, depthwise(g, conv(g, g.input([1, 8, 8, 4]), [4, 16], 3), 16), [16, 4]),
    );
    const { errors } = await expectAgreement(model, 3e-3, HALVES);
    expect(errors[0]).toBeGreaterThan(1e-5);
  });

  test("an activation that no half holds gets the CPU's answer", async () => {
    const model = graph((g) =>
      identity(g, identity(g, g.input([2, 4], { span: [1e5, 2e5] }), 4), 4),
    );
    const result = await inPage(({ agreement }, ...args) => agreement(...args), model, HALVES);
    expect(result).toMatchObject({ onCpu: [], errors: [0], usedCpu: true });
  });
});
