// Long sums and unusual weights: the GPU gives the number that arithmetic does, or leaves the node.
import { graph, quantized, strided } from "./support/graphs.mjs";
import { inPage } from "./support/page.mjs";

const LENGTH = 300_007;
const filled = ({ op, input, ints }, shape, value) =>
  op("BROADCAST_TO", [input([1], { values: [value] }), ints(shape)]);
const pair = ({ input }) => input([1, 2], { values: [1, 10] });
const steps = (spec) => ({ ...spec, values: [1, 2, 3, 4] });

test.each([
  ["a long mean", [0.1], (g) => g.op("MEAN", [filled(g, [16_381], 0.1), g.ints([0])])],
  ["a long norm", [LENGTH ** -0.5], (g) => g.op("L2_NORMALIZATION", [filled(g, [LENGTH], 0.3)])],
  [
    "a long dot product",
    [LENGTH * 0.1],
    (g) => g.op("BATCH_MATMUL", [filled(g, [1, LENGTH], 0.1), filled(g, [LENGTH, 1], 1)]),
  ],
  [
    "a wide pool",
    [0.1, 0.1],
    (g) =>
      g.op("AVERAGE_POOL_2D", [filled(g, [1, 500, 501, 1], 0.1)], {
        Pool2D: strided(1, { padding: "VALID", filter_width: 500, filter_height: 500 }),
      }),
  ],
  ...["constant", "input"].map((kind) => [
    `a bias of one element, as ${kind}`,
    [121, 143],
    (g) =>
      g.op("FULLY_CONNECTED", [
        pair(g),
        g.constant([2, 2], steps()),
        g[kind]([1], { values: [100] }),
      ]),
  ]),
  ...["uint8", "int16"].map((dtype) => [
    `${dtype} weights with a zero point`,
    [20, 64],
    (g) => g.op("FULLY_CONNECTED", [pair(g), g.constant([2, 2], steps(quantized(dtype, 2, 1)))]),
  ]),
  [
    "scales for each row on the left",
    [7, 10, 45, 66],
    (g) =>
      g.op(
        "BATCH_MATMUL",
        [
          g.input([2, 2], steps(quantized("int8", [1, 3]))),
          g.constant([2, 2], steps(quantized("int8", 1))),
        ],
        {},
        quantized("int8", 1),
      ),
  ],
])("%s", async (_, expected, build) => {
  const values = await inPage(
    async ({ load }, { bytes, feeds }, count) => {
      const model = await load(bytes, { backend: "webgpu" });
      const [output] = Object.values(await model.run(feeds));
      model.dispose();
      return [...output.data.subarray(0, count)];
    },
    graph(build),
    expected.length,
  );
  expected.forEach((value, i) => expect(Math.abs(values[i] / value - 1)).toBeLessThan(2e-5));
});
