// The shaders on a driver that simplifies arithmetic as if floats were real numbers.
import { jest } from "@jest/globals";
import { graph, strided } from "../webgpu/support/graphs.mjs";
import { inNode, onMesa, PATIENCE_MS } from "./support/engines.mjs";

jest.setTimeout(PATIENCE_MS);

const f = Math.fround;
const ODD = [NaN, Infinity, -Infinity, 0, 0.3, -1.7, 2.5, 3e30].map(f);
/** Adding it rounds a small float32 to a whole number. */
const MAGIC = 1.5 * 2 ** 23;
const BOOL = { dtype: "bool" };

/** Chains on `x` that algebra would shorten, each with what float32 arithmetic makes of it. */
const CHAINS = {
  "x - x": [({ op }, x) => op("SUB", [x, x]), (x) => x - x],
  "x + -x": [({ op }, x) => op("ADD", [x, op("NEG", [x])]), (x) => x + -x],
  "x / x": [({ op }, x) => op("DIV", [x, x]), (x) => x / x],
  "x * 0": [({ op, scalar }, x) => op("MUL", [x, scalar(0)]), (x) => x * 0],
  "x != x": [({ op }, x) => op("NOT_EQUAL", [x, x], {}, BOOL), (x) => +(x !== x)],
  "x - x == 0": [
    ({ op, scalar }, x) => op("EQUAL", [op("SUB", [x, x]), scalar(0)], {}, BOOL),
    (x) => +Number.isFinite(x),
  ],
  "(x - x)^2": [({ op }, x) => op("SQUARED_DIFFERENCE", [x, x]), (x) => (x - x) ** 2],
  "x * x - x * x": [
    ({ op }, x) => op("SUB", [op("MUL", [x, x]), op("SQUARE", [x])]),
    (x) => f(x * x) - f(x * x),
  ],
  "(x + c) - c": [
    ({ op, scalar }, x, c = scalar(MAGIC)) => op("SUB", [op("ADD", [x, c]), c]),
    (x) => f(x + MAGIC) - MAGIC,
  ],
  "(x + c) - c, with c an input and a reshape between": [
    ({ op, input, ints }, x, c = input([8], { values: Array(8).fill(MAGIC) })) =>
      op("SUB", [op("RESHAPE", [op("ADD", [x, c]), ints([1, 8])]), c]),
    (x) => f(x + MAGIC) - MAGIC,
  ],
  "(x + c) - x": [
    ({ op, scalar }, x) => op("SUB", [op("ADD", [x, scalar(1)]), x]),
    (x) => f(x + 1) - x,
  ],
  "x + c + -x in one node": [
    ({ op, constant }, x) =>
      op("ADD_N", [x, constant([8], { values: Array(8).fill(1) }), op("NEG", [x])]),
    (x) => f(x + 1) - x,
  ],
  "(x * c) / c": [
    ({ op, scalar }, x, c = scalar(2 ** 40)) => op("DIV", [op("MUL", [x, c]), c]),
    (x) => f(x * 2 ** 40) / 2 ** 40,
  ],
  "(x * c) * c, where c * c overflows": [
    ({ op, scalar }, x, c = scalar(2 ** 100)) => op("MUL", [op("MUL", [x, c]), c]),
    (x) => f(x * 2 ** 100) * 2 ** 100,
  ],
  "x * (x > 1)": [
    ({ op, scalar }, x) => op("MUL", [x, op("CAST", [op("GREATER", [x, scalar(1)], {}, BOOL)])]),
    (x) => x * (x > 1),
  ],
  "exp(log(x))": [
    ({ op }, x) => op("EXP", [op("LOG", [x])]),
    (x) => Math.exp(f(Math.log(x))),
    1e-5,
  ],
  "log(exp(x))": [
    ({ op }, x) => op("LOG", [op("EXP", [x])]),
    (x) => Math.log(f(Math.exp(x))),
    1e-5,
  ],
  "sqrt(x)^2": [({ op }, x) => op("SQUARE", [op("SQRT", [x])]), (x) => Math.sqrt(x) ** 2, 1e-6],
  "sqrt(x^2)": [({ op }, x) => op("SQRT", [op("SQUARE", [x])]), (x) => Math.sqrt(f(x * x)), 1e-6],
  "(x + c) - c after a layer": [
    ({ op, constant, scalar, ints }, x) => {
      const [column, c] = [op("RESHAPE", [x, ints([8, 1])]), scalar(MAGIC)];
      const layer = op("FULLY_CONNECTED", [column, constant([1, 1], { values: [1] })]);
      return op("SUB", [op("ADD", [layer, c]), c]);
    },
    (x) => f(x + MAGIC) - MAGIC,
  ],
};

const onOddValues = (build) =>
  graph((g) =>
    build(
      { ...g, scalar: (value) => g.constant([], { values: [value] }) },
      g.input([8], { values: ODD }),
    ),
  );

const range = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const ANGLES = range(64, (i) => f(127.3 * i));
const DIVISORS = range(256, (i) => i + 1);

/** Each is a model, its one output, and a tolerance. */
const CASES = {
  ...Object.fromEntries(
    Object.entries(CHAINS).map(([name, [build, formula, tolerance]]) => [
      name,
      [onOddValues(build), ODD.map((x) => f(formula(x))), tolerance],
    ]),
  ),
  "a float and back, of an integer past 2^24": [
    graph(({ op, input }) => {
      const x = input([1], { dtype: "int32", values: [2 ** 24 + 1] });
      return op("CAST", [op("CAST", [x])], {}, { dtype: "int32" });
    }),
    [2 ** 24],
  ],
  "the sum of x - c": [
    graph(({ op, input, constant, ints }) => {
      const x = input([7], { values: range(7, (i) => 2 ** 24 + 2 * i) });
      return op("SUM", [op("SUB", [x, constant([], { values: [2 ** 24 - 1] })]), ints([0])]);
    }),
    [49],
  ],
  "whole quotients": [
    graph(({ op, input }) =>
      op(
        "DIV",
        [7, 1].map((times) => input([256], { values: DIVISORS.map((y) => times * y) })),
      ),
    ),
    DIVISORS.map(() => 7),
  ],
  "the sines of large angles": [
    graph(({ op, input }) => op("SIN", [input([64], { values: ANGLES })])),
    ANGLES.map(Math.sin),
    1e-6,
  ],
  "a row whose squares overflow": [
    graph(({ op, input }) => op("L2_NORMALIZATION", [input([2], { values: [1.2e38, -1.6e38] })])),
    [0.6, -0.8],
    1e-6,
  ],
  "a model that needs no dispatch": [
    onOddValues(({ op, ints }, x) => op("RESHAPE", [x, ints([2, 4])])),
    ODD,
  ],
};

const UNARY = `ABS NEG SQUARE SIGN SQRT RSQRT EXP LOG FLOOR CEIL ROUND RELU RELU6 RELU_0_TO_1
  RELU_N1_TO_1 LEAKY_RELU HARD_SWISH ELU LOGISTIC TANH GELU`.split(/\s+/);
const BINARY = "ADD SUB MUL DIV MAXIMUM MINIMUM SQUARED_DIFFERENCE POW PRELU".split(" ");
const COMPARISONS = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL".split(" ");
const PAIRS = ODD.flatMap((a) => ODD.flatMap((b) => [a, b]));

const each = (names, build) =>
  names.map((name) => [name, onOddValues((g, x) => build(g, x, name))]);
const column = (g) => g.input([8, 1], { values: ODD });
const pairs = (g, shape = [64, 2]) => g.input(shape, { values: PAIRS });

/** Models whose results for NaN and infinities are those of the plain kernels. */
const SINGLE_NODES = [
  ...each(UNARY, (g, x, name) => g.op(name, [x])),
  ...each(BINARY, (g, x, name) =>
    g.op(name, [g.input([8, 8], { values: ODD.flatMap((a) => Array(8).fill(a)) }), x]),
  ),
  ...each(COMPARISONS, (g, x, name) => g.op(name, [column(g), x], {}, BOOL)),
  ...each(["SOFTMAX"], (g, _, name) => g.op(name, [pairs(g)], { Softmax: { beta: 1 } })),
  ...each(["LOG_SOFTMAX", "L2_NORMALIZATION"], (g, _, name) => g.op(name, [pairs(g)])),
  ...each(["SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"], (g, _, name) =>
    g.op(name, [pairs(g), g.ints([1])]),
  ),
  ...each(["ARG_MAX", "ARG_MIN"], (g, _, name) =>
    g.op(name, [pairs(g, [32, 4]), g.ints([1])], {}, { dtype: "int32" }),
  ),
  ...each(["MAX_POOL_2D", "AVERAGE_POOL_2D"], (g, _, name) => {
    const Pool2D = strided(2, { filter_width: 2, filter_height: 1 });
    return g.op(name, [pairs(g, [64, 1, 2, 1])], { Pool2D });
  }),
  ...each(["attention"], (g) => {
    const scores = g.op("BATCH_MATMUL", [
      g.constant([1, 1], { values: [1] }),
      pairs(g, [64, 1, 2]),
    ]);
    const weights = g.op("SOFTMAX", [scores], { Softmax: { beta: 1 } });
    return g.op("BATCH_MATMUL", [weights, g.input([64, 2, 1])]);
  }),
  ...each(["layer norm"], (g) => {
    const mean = (x) => g.op("MEAN", [x, g.ints([1])], { Reducer: { keep_dims: true } });
    const x = pairs(g);
    const centred = g.op("SUB", [x, mean(x)]);
    const variance = g.op("ADD", [mean(g.op("SQUARE", [centred])), g.scalar(1e-5)]);
    return g.op("MUL", [centred, g.op("RSQRT", [variance])]);
  }),
];

function expectResult({ placement, answers: [[got]] }, wanted, tolerance = 0) {
  const isNear = (value, i) =>
    Number.isFinite(wanted[i]) &&
    Math.abs(value - wanted[i]) <= tolerance * Math.max(Math.abs(wanted[i]), 1);
  expect(placement.filter(({ backend }) => backend === "cpu")).toEqual([]);
  expect(got.map((value, i) => (isNear(value, i) ? wanted[i] : value))).toEqual(wanted);
}

const singles = SINGLE_NODES.map(([, model]) => model);
const plain = await inNode(singles.map((it) => ({ ...it, options: { backend: "reference" } })));
const rows = [
  ...Object.entries(CASES),
  ...SINGLE_NODES.map(([name, model], i) => [
    `${name} of NaN and infinities`,
    [model, plain.results[i].answers[0][0], 1e-5],
  ]),
];

describe.each(["Node", "Deno"])("in %s", (runtime) => {
  let played;
  beforeAll(async () => {
    played = await onMesa(
      runtime,
      rows.map(([, [model]]) => model),
    );
  });

  test("the driver is Mesa's", () => expect(played.host).toMatch(/llvmpipe/));

  test.each(rows.map(([name, [, ...wanted]], i) => [name, wanted, i]))("%s", (_, wanted, i) =>
    expectResult(played.results[i], ...wanted),
  );
});
