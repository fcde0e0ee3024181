// Each kernel, and each way through it, against the plain kernels.
import { conv, depthwise, graph, quantized, RELU6, strided } from "./support/graphs.mjs";
import { expectAgreement, inPage } from "./support/page.mjs";

// So that kernels are scheduled as for a real GPU. The other files test the schedules for software.
await inPage(({ passForHardware }) => passForHardware());

const INT8 = quantized("int8", 0.05, -3);
const UINT8 = quantized("uint8", 0.05, 120);
const int32s = (span) => ({ dtype: "int32", span });
const pooling = (size, stride) => ({
  Pool2D: strided(stride, { filter_width: size, filter_height: size }),
});

const FLOAT_GRAPHS = {
  "convolutions: dilated, grouped, after a PAD, and with run-time weights": (g) => {
    const x = g.input([1, 9, 8, 6]);
    const padded = g.op("PAD", [x, g.ints([0, 0, 2, 1, 0, 3, 0, 0], [4, 2])]);
    return [
      conv(g, x, [6, 7], 3, strided(1, { dilation_w_factor: 2, dilation_h_factor: 3 })),
      conv(g, x, [2, 12], 2),
      conv(g, padded, [6, 4], 3, strided(2, { padding: "VALID" })),
      g.op("CONV_2D", [x, g.input([5, 2, 3, 6]), g.input([5])], { Conv2D: strided() }),
    ];
  },
  "a convolution large enough for workgroup tiles": (g) =>
    conv(g, g.input([1, 91, 91, 68]), [68, 132]),
  "depthwise: one and two pixels a thread, and a multiplier": (g) => [
    depthwise(g, g.input([1, 7, 7, 3]), 6, 2, strided(2)),
    depthwise(g, g.input([1, 65, 63, 64]), 64),
  ],
  "transposed and 3D convolutions": ({ op, input, constant, ints }) => [
    op("TRANSPOSE_CONV", [ints([2, 9, 10, 4]), constant([4, 3, 3, 5]), input([2, 5, 5, 5])], {
      TransposeConv: strided(2),
    }),
    op("CONV_3D", [input([1, 4, 5, 6, 3]), constant([2, 3, 2, 3, 4])], {
      Conv3D: strided(2, { stride_d: 1 }),
    }),
  ],
  "FULLY_CONNECTED with float16 and int8 weights, and sums that threads share": ({
    op,
    input,
    constant,
  }) => {
    const x = input([3, 512]);
    const halves = op("DEQUANTIZE", [constant([8, 512], { dtype: "float16" })]);
    const bytes = constant([3, 512], quantized("int8", [0.01, 0.02, 0.03]));
    return [halves, bytes].map((weights) => op("FULLY_CONNECTED", [x, weights]));
  },
  "BATCH_MATMUL, transposed and broadcast": ({ op, input, constant }) => [
    op("BATCH_MATMUL", [input([2, 1, 5, 3]), input([4, 6, 5])], {
      BatchMatMul: { adj_x: true, adj_y: true },
    }),
    op("BATCH_MATMUL", [input([2, 3, 4, 8]), constant([2, 1, 8, 5])]),
  ],
  "pools and resizes": ({ op, input, ints }) => {
    const x = input([2, 7, 9, 4]);
    return [
      op("MAX_POOL_2D", [x], pooling(3, 2)),
      op("AVERAGE_POOL_2D", [x], pooling(2, 3)),
      op("AVERAGE_POOL_2D", [x], pooling(9, 9)),
      op("RESIZE_BILINEAR", [x, ints([10, 5])], { ResizeBilinear: { half_pixel_centers: true } }),
      op("RESIZE_NEAREST_NEIGHBOR", [x, ints([15, 4])], {
        ResizeNearestNeighbor: { align_corners: true },
      }),
    ];
  },
  "functions, inside and outside their domains": ({ op, input }) => {
    const x = input([12], { values: [-100, -20, -3, -1, -0.5, 0, 0.5, 1, 2.5, 3, 20, 80] });
    const names = [
      "SQRT",
      "RSQRT",
      "LOG",
      "TANH",
      "LOGISTIC",
      "GELU",
      "ELU",
      "SIN",
      "COS",
      "ROUND",
    ];
    return [...names.map((name) => op(name, [x])), op("POW", [x, op("CEIL", [input([12])])])];
  },
  "NaN through a fused activation, MAXIMUM and a reduction": ({ op, input, ints }) => {
    const x = op("SQRT", [input([4, 4])]);
    return [
      op("ADD", [x, x], { Add: RELU6 }),
      op("MAXIMUM", [input([4]), x]),
      op("REDUCE_MAX", [x, ints([1])]),
    ];
  },
  "reductions: scattered axes, and in parts": ({ op, input, ints }) => [
    op("SUM", [input([3, 4, 5, 8]), ints([0, 2])]),
    op("MEAN", [input([2, 20001], { span: [1, 2] }), ints([1])]),
    op("REDUCE_MIN", [input([5, 3, 7]), ints([-1, 0])]),
  ],
  "rows of few and of many elements": ({ op, input }) => [
    op("SOFTMAX", [input([5, 3], { span: [-90, 90] })], { Softmax: { beta: 2 } }),
    op("LOG_SOFTMAX", [input([2, 1001])]),
    op("L2_NORMALIZATION", [input([70, 40])]),
  ],
  "views at rank 6": ({ op, input, ints }) => {
    const x = input([2, 3, 2, 4, 3, 4]);
    const masks = { StridedSlice: { ellipsis_mask: 2, shrink_axis_mask: 1, end_mask: 4 } };
    return [
      op("TRANSPOSE", [x, ints([4, 2, 0, 1, 3, 5])]),
      op("STRIDED_SLICE", [x, ints([-1, 0, 3]), ints([0, 0, 0]), ints([1, 1, -2])], masks),
      op("REVERSE_V2", [op("TILE", [x, ints([1, 2, 1, 1, 1, 2])]), ints([1, 5])]),
      ...op("SPLIT", [ints([3]), x], { Split: { num_splits: 2 } }, { count: 2 }),
    ];
  },
  "blocks and mirrors": ({ op, input, ints }) => {
    const x = input([2, 4, 6, 4]);
    const batched = op("SPACE_TO_BATCH_ND", [x, ints([2, 3]), ints([1, 1, 0, 3], [2, 2])]);
    return [
      batched,
      op("BATCH_TO_SPACE_ND", [batched, ints([3, 2]), ints([2, 0, 1, 1], [2, 2])]),
      op("SPACE_TO_DEPTH", [x], { SpaceToDepth: { block_size: 2 } }),
      op("DEPTH_TO_SPACE", [x], { DepthToSpace: { block_size: 2 } }),
      op("MIRROR_PAD", [x, ints([0, 0, 2, 1, 0, 3, 1, 1], [4, 2])]),
    ];
  },
  "more inputs than a shader can bind": ({ op, input }) => {
    const parts = Array.from({ length: 14 }, () => input([2, 3]));
    return [
      op("CONCATENATION", parts, { Concatenation: { axis: 1 } }),
      parts.reduce((sum, part) => op("ADD", [sum, part])),
    ];
  },
};

const EXACT_GRAPHS = {
  "int64 indices, from ARG_MAX to GATHER": ({ op, input, ints, constant }) => {
    const int64 = { dtype: "int64" };
    const best = op(
      "ARG_MAX",
      [input([6, 5]), ints([1])],
      { ArgMax: { output_type: "INT64" } },
      int64,
    );
    const shifted = op("ADD", [best, input([6], { ...int64, span: [0, 3] })], {}, int64);
    return [shifted, op("GATHER", [constant([8, 4]), shifted])];
  },
  "the first of equal extremes on a long axis": ({ op, input, ints }) =>
    op("ARG_MIN", [input([3, 700], int32s([0, 9])), ints([1])], {}, { dtype: "int32" }),
  "GATHER_ND, batched GATHER and ONE_HOT": ({ op, input, ints, constant }) => {
    const [params, indices] = [input([3, 4, 5]), input([3, 2], int32s([0, 3]))];
    return [
      op("GATHER_ND", [params, indices]),
      op("GATHER", [params, indices], { Gather: { axis: 2, batch_dims: 1 } }),
      op("ONE_HOT", [indices, ints([4], []), constant([]), constant([])], { OneHot: { axis: 1 } }),
    ];
  },
  "integer division, comparison, selection and casts": ({ op, input }) => {
    const [x, y] = [
      input([3, 7], int32s([-300, 300])),
      input([7], { dtype: "int32", values: [-7, -2, -1, 1, 2, 3, 9] }),
    ];
    const [quotient, rest] = ["FLOOR_DIV", "FLOOR_MOD"].map((name) =>
      op(name, [x, y], {}, int32s()),
    );
    const isLess = op("LESS", [x, y], {}, { dtype: "bool" });
    const saturated = op("CAST", [input([9], { span: [-400, 400] })], {}, { dtype: "int8" });
    return [
      isLess,
      op("SELECT_V2", [isLess, quotient, rest], {}, int32s()),
      op("CAST", [x], {}, { dtype: "uint8" }),
      saturated,
    ];
  },
  "a quotient that is whole": ({ op, input }) => {
    const y = op("CEIL", [input([500], { span: [1, 999] })]);
    return op("FLOOR", [
      op("DIV", [op("MUL", [y, op("CEIL", [input([500], { span: [1, 99] })])]), y]),
    ]);
  },
};

function quantizedLayer({ op, constant }, name, x, shape, [activations, weights], options) {
  const units = name === "CONV_2D" ? shape[0] : shape[3];
  const operands = [x, constant(shape, weights), constant([units], int32s([-999, 999]))];
  return op(name, operands, options, activations);
}

const QUANTIZED_GRAPHS = {
  "int8 layers with a scale for each channel": (g) => {
    const scales = (count, axis) =>
      quantized(
        "int8",
        Array.from({ length: count }, (_, i) => 0.0005 * (i + 1)),
        0,
        axis,
      );
    const x = g.input([1, 7, 7, 8], INT8);
    return [
      quantizedLayer(g, "CONV_2D", x, [6, 3, 3, 8], [INT8, scales(6, 0)], { Conv2D: strided(2) }),
      quantizedLayer(g, "DEPTHWISE_CONV_2D", x, [1, 3, 3, 8], [INT8, scales(8, 3)], {
        DepthwiseConv2D: strided(1, RELU6),
      }),
    ];
  },
  "a uint8 convolution of three channels, whose weights have a zero point": (g) =>
    quantizedLayer(
      g,
      "CONV_2D",
      g.input([1, 6, 5, 3], UINT8),
      [8, 3, 3, 3],
      [UINT8, quantized("uint8", 0.001, 151)],
      { Conv2D: strided() },
    ),
  "int16 activations": (g) => {
    const int16 = { ...quantized("int16", 0.001), span: [-30000, 30000] };
    const operands = [
      g.input([3, 20], int16),
      g.constant([5, 20], quantized("int8", 0.002)),
      g.constant([5], { dtype: "int64", span: [0, 9999] }),
    ];
    return g.op("FULLY_CONNECTED", operands, {}, int16);
  },
  "rescaling operators": ({ op, input, ints }) => {
    const [x, y] = [input([3, 5], INT8), input([3, 5], quantized("int8", 0.02, 9))];
    return [
      op("ADD", [x, y], {}, INT8),
      op("CONCATENATION", [x, y], {}, INT8),
      op("PAD", [x, ints([1, 1, 0, 2], [2, 2])], {}, INT8),
      op("MEAN", [y, ints([0])], {}, INT8),
      op(
        "QUANTIZE",
        [op("SOFTMAX", [x], { Softmax: { beta: 1 } }, quantized("int8", 1 / 256, -128))],
        {},
        quantized("uint8", 1 / 256),
      ),
    ];
  },
};

test.each(Object.entries(FLOAT_GRAPHS))("%s", (_, build) => expectAgreement(graph(build)));
test.each(Object.entries(EXACT_GRAPHS))("%s", (_, build) => expectAgreement(graph(build), 0));
test.each(Object.entries(QUANTIZED_GRAPHS))("%s", (_, build) => expectAgreement(graph(build), 1));

test("sines and cosines of any angle stay on the GPU", async () => {
  const angles = [511.9, 512, -8192.5, 32002, 1e6 + 0.25, -(2 ** 31), 1e20, 3.4e38, Infinity];
  const model = graph(({ op, input }) => {
    const x = input([angles.length], { values: angles });
    return [op("SIN", [x]), op("COS", [x])];
  });
  await expectAgreement(model, 1e-6);
});

test("a device with no subgroups and no packed dot product gives the same", async () => {
  const models = [
    FLOAT_GRAPHS["rows of few and of many elements"],
    QUANTIZED_GRAPHS["int8 layers with a scale for each channel"],
  ];
  const { errors, code } = await inPage(
    async ({ agreement, newDevice, callsOf }, [rows, layers]) => {
      const device = await newDevice();
      device.createShaderModule = ({ code }) =>
        GPUDevice.prototype.createShaderModule.call(device, {
          code: code.replaceAll("dot4I8Packed", "unknown"),
        });
      const errors = [];
      const calls = await callsOf(GPUDevice, "createShaderModule", async () => {
        for (const model of [rows, layers])
          errors.push(Math.max(...(await agreement(model, { device })).errors));
      });
      return { errors, code: calls.map(({ args }) => args[0].code).join() };
    },
    models.map(graph),
  );
  expect(code).toMatch(/dotBytes/);
  expect(code).not.toMatch(/subgroup/);
  expect(errors[0]).toBeLessThan(1e-5);
  expect(errors[1]).toBeLessThanOrEqual(1);
});

describe("what only the CPU gets right is left to it, run by run", () => {
  const outcomes = (model, runs) =>
    inPage(
      async ({ onGpu, faults, failureOf }, { bytes }, runs) => {
        const gpu = await onGpu(bytes);
        const results = [];
        for (const inputs of runs) {
          let values;
          const run = async () => (values = String((await gpu.run(inputs))[0].data));
          const usedCpu = await faults(() =>
            run().catch((error) =>
              failureOf(Promise.reject(error)).then((text) => (values = text)),
            ),
          );
          results.push([values, usedCpu]);
        }
        return results;
      },
      model,
      runs,
    );

  test("an index out of range is the CPU's error", async () => {
    const model = graph(({ op, input, constant }) =>
      op("GATHER", [constant([3], { values: [5, 6, 7] }), input([2], int32s([0, 3]))]),
    );
    expect(await outcomes(model, [[[0, 3]], [[2, 1]]])).toEqual([
      [expect.stringMatching(/^run_failed: node 0 \(GATHER\).*holds 3/), true],
      ["7,6", false],
    ]);
  });

  test("an int64 past 32 bits, given or computed", async () => {
    const int64 = { dtype: "int64", span: [0, 1] };
    const model = graph(({ op, input }) =>
      op("MUL", [input([1], int64), input([1], int64)], {}, int64),
    );
    expect(
      await outcomes(model, [
        [[2 ** 32 + 1], [3]],
        [[65536], [65536]],
        [[-7], [6]],
      ]),
    ).toEqual([
      [String(3 * (2 ** 32 + 1)), true],
      [String(2 ** 32), true],
      ["-42", false],
    ]);
  });
});
