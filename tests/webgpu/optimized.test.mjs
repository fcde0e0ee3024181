// The optimiser's internal operators against the plain kernels, and the dispatches that they take.
import { attention, conv, graph, norm, quantized, strided } from "./support/graphs.mjs";
import { expectAgreement, inPage, newPage } from "./support/page.mjs";

const asHardware = await newPage();
await asHardware(({ passForHardware }) => passForHardware());

const BOOL = { dtype: "bool" };
const INT32 = { dtype: "int32" };

function attend(g, sizes, { keyHeads = sizes.heads, ...options } = {}) {
  const { heads, queries, keys, depth, valueDepth = depth } = sizes;
  const shapes = [
    [queries, heads, depth],
    [keys, keyHeads, depth],
    [keys, keyHeads, valueDepth],
  ];
  return attention(
    g,
    shapes.map((shape) => g.input(shape)),
    options,
  );
}

const SMALL = { heads: 2, queries: 3, keys: 5, depth: 8 };

/** The dispatches that each graph takes, and the graph. */
const GRAPHS = {
  "layer norm, far from 0": [1, (g) => norm(g, g.input([5, 72], { span: [20, 30] }), 72, true)],
  "RMS norm of an odd width": [1, (g) => norm(g, g.input([3, 131]), 131, false)],
  "attention with a scale and a mask": [
    1,
    (g) => {
      const scores = (x) => g.op("ADD", [g.op("MUL", [x, g.scalar(0.35)]), g.input([7, 33])]);
      return attend(g, { heads: 3, queries: 7, keys: 33, depth: 8 }, { scores });
    },
  ],
  "attention of odd depths, with shared keys and a negative beta": [
    1,
    (g) => attend(g, { ...SMALL, depth: 7, valueDepth: 3 }, { beta: -2, keyHeads: 1 }),
  ],
  "attention too deep for a thread's registers": [
    1,
    (g) => attend(g, { ...SMALL, depth: 70, valueDepth: 132 }),
  ],
  "attention of many queries, with a mask that hides whole tiles of keys and a whole row": [
    1,
    (g) => {
      const isShown = (query, key) => query !== 5 && key >= 4 * query;
      const values = Array.from({ length: 19 * 75 }, (_, i) =>
        isShown(Math.floor(i / 75), i % 75) ? 0 : -3.4028234663852886e38,
      );
      const scores = (x) => g.op("ADD", [x, g.input([19, 75], { values })]);
      return attend(g, { heads: 2, queries: 19, keys: 75, depth: 6, valueDepth: 10 }, { scores });
    },
  ],
  "attention of many queries, whose keys and values are stored with their positions last": [
    1,
    ({ op, input }) => {
      const products = op("BATCH_MATMUL", [input([2, 17, 7]), input([2, 7, 36])]);
      const weights = op("SOFTMAX", [products], { Softmax: { beta: 1 } });
      return op("BATCH_MATMUL", [weights, input([2, 8, 36])], { BatchMatMul: { adj_y: true } });
    },
  ],
  "attention of one query and many keys": [
    1,
    (g) => attend(g, { ...SMALL, queries: 1, keys: 700 }),
  ],
  ...Object.fromEntries(
    [-Infinity, -3.4028234663852886e38].map((hidden) => [
      `attention that hides a row's first keys, and a whole row, behind ${hidden}`,
      [
        1,
        (g) => {
          const values = [0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0].map(Boolean);
          const isShown = g.input([3, 5], { ...BOOL, values });
          const scores = (x) => g.op("SELECT_V2", [isShown, x, g.scalar(hidden)]);
          return attend(g, SMALL, { scores });
        },
      ],
    ]),
  ),
  "attention with more biases than a shader can bind": [
    4,
    (g) => {
      const scores = (x) => [1, 2, 3, 4].reduce((sum) => g.op("ADD", [sum, g.input([3, 5])]), x);
      return attend(g, SMALL, { scores });
    },
  ],
  "SiLU as the epilogue of a convolution that reads past a PAD": [
    1,
    (g) => {
      const padded = g.op("PAD", [g.input([1, 5, 6, 3]), g.ints([0, 0, 2, 1, 1, 3, 0, 0], [4, 2])]);
      const x = conv(g, padded, [3, 4], 3, strided(2));
      return g.op("MUL", [x, g.op("LOGISTIC", [x])]);
    },
  ],
  "a bias as an epilogue, and a product that reads it through a TRANSPOSE": [
    2,
    ({ op, input, constant, ints }) => {
      const x = op("ADD", [
        op("BATCH_MATMUL", [input([3, 2, 5]), constant([5, 4])]),
        constant([4]),
      ]);
      return op("BATCH_MATMUL", [op("TRANSPOSE", [x, ints([1, 0, 2])]), input([2, 4, 6])]);
    },
  ],
  "a sum of more tensors than a shader can bind": [
    2,
    ({ op, input }) => [...Array(9)].reduce((sum) => op("ADD", [sum, input([6])]), input([6])),
  ],
  "transposes that cancel around a broadcast": [
    1,
    ({ op, input, ints }) => {
      const turned = (x) => op("TRANSPOSE", [x, ints([1, 0])]);
      return turned(op("SUB", [turned(input([3, 8])), input([3])]));
    },
  ],
  "a scale for each channel in a chain": [
    1,
    ({ op, input }) =>
      op("EXP", [op("DEQUANTIZE", [input([3, 2], quantized("int8", [0.01, 0.02], 0, 1))])]),
  ],
  "integers that floats cannot tell apart, and a sum of bools": [
    2,
    ({ op, input }) => {
      const large = (n) => input([2], { ...INT32, values: [2 ** 24 + n, 2 ** 24] });
      const truth = () => input([2], { ...BOOL, values: [true, false] });
      return [
        op("CAST", [op("LESS", [large(0), large(1)], {}, BOOL)]),
        op("CAST", [op("ADD", [truth(), truth()], {}, BOOL)]),
      ];
    },
  ],
  "integers that are cast and then divided": [
    1,
    ({ op, input }) =>
      op(
        "DIV",
        [0, 1].map(() => op("CAST", [input([5], { ...INT32, span: [1, 9] })])),
      ),
  ],
};

describe.each([
  ["software", inPage],
  ["hardware", asHardware],
])("scheduled for %s", (_, run) => {
  test.each(Object.entries(GRAPHS))("%s", async (_, [dispatches, build]) => {
    expect((await expectAgreement(graph(build), 1e-5, {}, run)).dispatches).toBe(dispatches);
  });
});

test("a profile charges attention to its first product, and placement lists the file's nodes", async () => {
  const { placed, timed } = await inPage(
    async ({ onGpu }, { bytes, feeds }) => {
      const model = await onGpu(bytes);
      const nodes = await model.profile(feeds);
      const placed = model.placement.map(({ op }) => op);
      model.dispose();
      // A group's first node also has the time that the interpreter takes to pause.
      return {
        placed,
        timed: nodes
          .slice(1)
          .filter(({ ms }) => ms > 0)
          .map(({ op }) => op),
      };
    },
    graph((g) => attend(g, { heads: 4, queries: 64, keys: 256, depth: 16 })),
  );
  expect(placed.join(" ")).toBe(
    "TRANSPOSE TRANSPOSE BATCH_MATMUL SOFTMAX TRANSPOSE BATCH_MATMUL TRANSPOSE",
  );
  expect(timed).toEqual(["BATCH_MATMUL"]);
});
