// Values, sizes and names that no sensible model has.
import { depthwise, graph, quantized, strided } from "./support/graphs.mjs";
import { expectAgreement, inPage } from "./support/page.mjs";

const ODD = [NaN, Infinity, -Infinity, -0, -1, 0.5, -3, 2];
const pooling = (size) => ({ Pool2D: strided(1, { filter_width: size, filter_height: size }) });

test.each(
  Object.entries({
    "NaN and infinities in functions": ({ op, input }) => {
      const x = input([8], { values: ODD });
      return ["EXP", "LOG", "LOGISTIC"].map((name) => op(name, [x]));
    },
    "NaN and infinities in constants": ({ op, input, constant }) => [
      op("POW", [input([8, 1], { values: ODD }), constant([8], { values: ODD })]),
      op("MAXIMUM", [input([3]), constant([], { values: [-Infinity] })]),
    ],
    "NaN in rows and windows": ({ op, input }) => {
      const x = input([1, 2, 2, 2], { values: [NaN, 1, 2, NaN, -Infinity, 3, 4, 5] });
      const rows = ["SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION"].map((name) => op(name, [x]));
      return [...rows, op("MAX_POOL_2D", [x], pooling(2))];
    },
    "quotients and squares that overflow": ({ op, input }) => {
      const x = input([2], { values: [2e38, -1e38] });
      return [op("QUANTIZE", [x], {}, quantized("int8", 0.1, 3)), op("L2_NORMALIZATION", [x])];
    },
    "a stride of 2^30": (g) => depthwise(g, g.input([1, 5, 5, 16]), 16, 3, strided(2 ** 30)),
  }),
)("%s", (_, build) => expectAgreement(graph(build)));

describe("stays on the CPU", () => {
  const negated = (spec) => (g) => g.op("NEG", [g.input([4], spec)], {}, spec);
  const unfilled = { values: [] };

  test.each([
    ["an empty tensor", ({ op, input }) => op("NEG", [input([2, 0])])],
    ["a zero point that its type cannot hold", negated(quantized("int8", 1, 200))],
    ["an extreme scale", negated(quantized("int8", 1e-40))],
    [
      "pixels under a pool's window",
      ({ op, input }) => op("MAX_POOL_2D", [input([1, 600, 600, 1], unfilled)], pooling(600)),
    ],
    [
      "pixels along a side",
      ({ op, input, ints }) => op("RESIZE_BILINEAR", [input([1, 1, 1, 1]), ints([1, 2 ** 21])]),
    ],
    [
      "operations in one step",
      ({ op, input }) => {
        const operands = [4400, 256].map((side) => input([1, side, side, 1], unfilled));
        return op("CONV_2D", operands, { Conv2D: strided() });
      },
    ],
    [
      "dispatches in its group",
      ({ op, input }) =>
        op("UNPACK", [input([17_000])], { Unpack: { num: 17_000 } }, { count: 17_000 }),
    ],
  ])("for %s", async (reason, build) => {
    const node = await inPage(async ({ onGpu }, { bytes }) => {
      const model = await onGpu(bytes);
      const [node] = model.placement;
      model.dispose();
      return node;
    }, graph(build));
    expect(node).toMatchObject({ backend: "cpu", reason: expect.stringContaining(reason) });
  });
});

test("no name from a model reaches a shader", async () => {
  const spec = { name: "*/ } fn intruder() {" };
  const model = graph(({ op, input }) => op("HARD_SWISH", [input([3], spec)], {}, spec));
  const code = await inPage(async ({ onGpu, callsOf }, { bytes }) => {
    const calls = await callsOf(GPUDevice, "createShaderModule", () => onGpu(bytes));
    return calls.map(({ args }) => args[0].code).join();
  }, model);
  expect(code).toContain("saturate");
  expect(code).not.toContain("intruder");
});

test("a run that is under way ends with its answer when the model is disposed", async () => {
  const model = graph(({ op, input, ints }) =>
    op("NEG", [op("CUMSUM", [op("NEG", [input([3])]), ints([0], [])])]),
  );
  const outcomes = await inPage(async ({ onGpu, failureOf }, { bytes }) => {
    const gpu = await onGpu(bytes);
    const [started, waiting] = [gpu.run([[1, 2, 3]]), failureOf(gpu.run([[1, 2, 3]]))];
    gpu.dispose();
    return [String((await started)[0].data), await waiting];
  }, model);
  expect(outcomes).toEqual(["1,3,6", expect.stringMatching(/^disposed/)]);
});
