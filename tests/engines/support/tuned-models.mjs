// A small model for each kind of tuned kernel.
import { conv, depthwise, graph, quantized, RELU6, strided } from "../../webgpu/support/graphs.mjs";

const range = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const BYTES = { int8: [-128, 127], uint8: [0, 255] };
const middleOf = (dtype) => BYTES[dtype][0] + 128;
const pooling = (size) => ({ Pool2D: strided(2, { filter_width: size, filter_height: size }) });

const LAYERS = {
  "FULLY_CONNECTED of 1 row": ["FULLY_CONNECTED", [1, 64], [40, 64], 64],
  "FULLY_CONNECTED of 5 rows": ["FULLY_CONNECTED", [5, 16], [8, 16], 16],
  "FULLY_CONNECTED of 50 rows": ["FULLY_CONNECTED", [50, 35], [29, 35], 35],
  "1 x 1 CONV_2D": ["CONV_2D", [1, 5, 5, 32], [24, 1, 1, 32], 32],
  "3 x 3 CONV_2D": ["CONV_2D", [1, 7, 7, 3], [16, 3, 3, 3], 27],
  "wide 3 x 3 CONV_2D": ["CONV_2D", [1, 18, 18, 32], [32, 3, 3, 32], 288],
  DEPTHWISE_CONV_2D: ["DEPTHWISE_CONV_2D", [1, 7, 7, 20], [1, 3, 3, 20], 9],
};
const VALID = strided(1, { padding: "VALID" });
const OPTIONS = { CONV_2D: { Conv2D: VALID }, DEPTHWISE_CONV_2D: { DepthwiseConv2D: VALID } };

/** One layer with no bias or padding. `input` and `weights` are specs, as is `output`. */
const layer = ([name, inputShape, weightShape], input, weights, output) =>
  graph((g) => {
    const operands = [g.input(inputShape, input), g.constant(weightShape, weights)];
    return g.op(name, operands, OPTIONS[name], output);
  });

const forEachLayer = (make) =>
  Object.entries(LAYERS).flatMap(([name, form]) =>
    make(form, form[3]).map(([kind, ...rest]) => [`${kind} ${name}`, ...rest]),
  );

/** Bytes of 1/128 around the middle of their range. */
const bytes = (dtype, more) => ({ ...quantized(dtype, 1 / 128, middleOf(dtype)), ...more });

/**
 * Every input and weight is -1, as the least byte, so every output is the layer's depth: 64 steps of
 * depth / 64. Two neighbouring products of -128 x -128 add up to more than an int16 holds.
 */
export const LEAST_BYTES = forEachLayer((form, depth) => {
  const least = (dtype) => bytes(dtype, { span: [BYTES[dtype][0], BYTES[dtype][0]] });
  const stored = ["int8", "uint8"].map((dtype) => {
    const output = quantized(dtype, depth / 64, middleOf(dtype));
    return [dtype, layer(form, least(dtype), least(dtype), output), middleOf(dtype) + 64];
  });
  return [...stored, ["dynamic-range", layer(form, { span: [-1, -1] }, least("int8")), depth]];
});

const products = forEachLayer((form, depth) => [
  ["float", layer(form)],
  ...["int8", "uint8"].map((dtype) => {
    const output = quantized(dtype, Math.sqrt(depth) / 100, middleOf(dtype));
    return [dtype, layer(form, quantized(dtype, 1 / 128, 7), bytes(dtype), output)];
  }),
  // The tuned kernels round each row of the input to 8 bits.
  ["dynamic-range", layer(form, {}, bytes("int8")), 0.02],
]);

const UNARY = "ABS ELU EXP GELU HARD_SWISH LEAKY_RELU LOGISTIC NEG RELU6 SQUARE TANH".split(" ");
const BINARY = "ADD DIV MAXIMUM MINIMUM MUL PRELU SQUARED_DIFFERENCE SUB".split(" ");
const INT8 = quantized("int8", 0.05, -3);

/** Each is a function of `graph`'s tools, an image of 6 x 6 x 10, and the spec of a result like it. */
const OF_AN_IMAGE = {
  arithmetic: ({ op, input }, x, like) =>
    ["ADD", "MUL", "SUB"].flatMap((name) =>
      [[1, 6, 6, 10], [10]].map((shape) => op(name, [x, input(shape, like)], {}, like)),
    ),
  activations: ({ op }, x, like) =>
    ["HARD_SWISH", "LEAKY_RELU", "RELU6"].map((name) => op(name, [x], {}, like)),
  pools: ({ op }, x, like) =>
    ["MAX_POOL_2D", "AVERAGE_POOL_2D"].map((name) => op(name, [x], pooling(3), like)),
  resizes: ({ op, ints }, x, like) =>
    ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"].map((name) =>
      op(name, [x, ints([12, 9])], {}, like),
    ),
  reductions: ({ op, ints }, x, like) =>
    ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"].flatMap((name) =>
      [[1, 2], [3]].map((axes) => op(name, [x, ints(axes)], {}, like)),
    ),
  moves: ({ op, ints }, x, like) => [
    op("PAD", [x, ints([0, 0, 1, 2, 2, 1, 0, 3], [4, 2])], {}, like),
    op("TRANSPOSE", [x, ints([0, 3, 1, 2])], {}, like),
    op("CONCATENATION", [x, x], { Concatenation: { axis: 3 } }, like),
    op("SLICE", [x, ints([0, 1, 1, 2]), ints([1, 4, 3, 7])], {}, like),
    ...op("SPLIT", [ints([3], []), x], { Split: { num_splits: 2 } }, { ...like, count: 2 }),
  ],
};

const OTHERS = {
  "functions, with NaN and infinities": ({ op, input }) => {
    const x = input([43], { values: [NaN, Infinity, ...range(41, (i) => i / 4 - 5)] });
    return [...UNARY, "LOG", "SQRT", "RSQRT"].map((name) => op(name, [x]));
  },
  "functions of two, with NaN": ({ op, input }) => {
    const [x, y] = [
      [NaN, 1, -2, 3, 0.5],
      [1, NaN, 4, -3, 0.25],
    ].map((values) => input([5], { values }));
    return BINARY.map((name) => op(name, [x, y]));
  },
  "rounding to bytes, far out of range too": ({ op, input }) => {
    const x = input([24], { values: [1e20, -1e20, Infinity, ...range(21, (i) => 0.83 * i - 8)] });
    const stored = [INT8, quantized("uint8", 0.05, 9)].map((it) => op("QUANTIZE", [x], {}, it));
    return [...stored, op("DEQUANTIZE", [input([24], INT8)])];
  },
  "SOFTMAX and ARG_MAX": ({ op, input, ints }) => {
    const x = input([7, 37], { span: [-9, 9] });
    const softmax = { Softmax: { beta: 1 } };
    return [
      op("SOFTMAX", [x], softmax),
      op("SOFTMAX", [input([7, 37], INT8)], softmax, quantized("int8", 1 / 256, -128)),
      op("ARG_MAX", [x, ints([1], [])], {}, { dtype: "int32" }),
    ];
  },
  "a layer normalisation": ({ op, input, constant, ints }) => {
    const x = input([6, 42]);
    const meanOf = (it) => op("MEAN", [it, ints([1])], { Reducer: { keep_dims: true } });
    const mean = meanOf(x);
    const variance = meanOf(op("SQUARED_DIFFERENCE", [x, mean]));
    const padded = op("ADD", [variance, constant([], { values: [1e-3] })]);
    const scale = op("MUL", [op("RSQRT", [padded]), constant([42])]);
    const shift = op("SUB", [constant([42]), op("MUL", [mean, scale])]);
    return op("ADD", [op("MUL", [x, scale]), shift]);
  },
  "a product with one column": ({ op, input, constant }) =>
    op("FULLY_CONNECTED", [input([9, 37]), constant([1, 37])]),
  "float16 weights for one row": ({ op, input, constant }) => {
    const weights = op("DEQUANTIZE", [constant([40, 64], { dtype: "float16" })]);
    return op("FULLY_CONNECTED", [input([1, 64]), weights]);
  },
  "pruned weights": ({ op, input, constant }) => {
    const values = range(48 * 64, (i) => (i % 7 === 0 ? Math.sin(i) : 0));
    const weights = constant([48, 1, 1, 64], { values });
    return op("CONV_2D", [input([1, 8, 8, 64]), weights], { Conv2D: VALID });
  },
  BATCH_MATMUL: ({ op, input }) => op("BATCH_MATMUL", [input([2, 13, 17]), input([2, 17, 21])]),
  TRANSPOSE_CONV: ({ op, input, constant, ints }) => {
    const operands = [ints([1, 10, 10, 12]), constant([12, 3, 3, 8]), input([1, 5, 5, 8])];
    return op("TRANSPOSE_CONV", operands, { TransposeConv: strided(2) });
  },
  "a block of layers with a residual": (g) => {
    const x = g.input([1, 24, 24, 8]);
    const expanded = conv(g, x, [8, 48], 1, strided(1, RELU6));
    return g.op("ADD", [x, conv(g, depthwise(g, expanded, 48, 5), [48, 8])]);
  },
};

/** Each is a name, a model, and perhaps how far a float may be off, as a share of the largest. */
export const TUNED = [
  ...products,
  ...Object.entries({ float: {}, int8: INT8 }).flatMap(([kind, like]) =>
    Object.entries(OF_AN_IMAGE).map(([name, build]) => [
      `${kind} ${name}`,
      graph((g) => build(g, g.input([1, 6, 6, 10], like), like)),
    ]),
  ),
  ...Object.entries(OTHERS).map(([name, build]) => [name, graph(build)]),
];
