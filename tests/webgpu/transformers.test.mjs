// How many dispatches whole transformers take, spelled as PyTorch's exporter spells them.
import { attention, graph, norm } from "./support/graphs.mjs";
import { expectAgreement } from "./support/page.mjs";

const [HEADS, DEPTH] = [2, 8];
const WIDTH = HEADS * DEPTH;

const linear = ({ op, constant }, x, from = WIDTH, to = WIDTH) =>
  op("FULLY_CONNECTED", [x, constant([to, from], { span: [-0.2, 0.2] }), constant([to])]);

const inHeads = (g, x) => g.op("RESHAPE", [x, g.ints([-1, HEADS, DEPTH])]);
const merged = (g, x) => g.op("RESHAPE", [x, g.ints([-1, WIDTH])]);

function encoderBlock(g, x) {
  const scaled = (branch) => g.op("MUL", [branch, g.constant([WIDTH])]);
  const normed = norm(g, x, WIDTH, true);
  const operands = [0, 1, 2].map(() => inHeads(g, linear(g, normed)));
  const scores = (products) => g.op("MUL", [products, g.scalar(DEPTH ** -0.5)]);
  const y = g.op("ADD", [x, scaled(linear(g, merged(g, attention(g, operands, { scores }))))]);
  const hidden = g.op("GELU", [linear(g, norm(g, y, WIDTH, true), WIDTH, 4 * WIDTH)]);
  return g.op("ADD", [y, scaled(linear(g, hidden, 4 * WIDTH))]);
}

/** With rotary embeddings, caches that are updated, a mask, and a gated feed-forward layer. */
function decoderBlock(g, x, rows) {
  const { op, input, ints } = g;
  const [cos, sin] = [input([rows, 1, DEPTH]), input([rows, 1, DEPTH])];
  const rotated = (heads) => {
    const half = (start) => op("SLICE", [heads, ints([0, 0, start]), ints([-1, -1, DEPTH / 2])]);
    const turned = op("CONCATENATION", [op("NEG", [half(DEPTH / 2)]), half(0)], {
      Concatenation: { axis: 2 },
    });
    return op("ADD", [op("MUL", [heads, cos]), op("MUL", [turned, sin])]);
  };
  const normed = norm(g, x, WIDTH, false);
  const [query, key, value] = [0, 1, 2].map(() => inHeads(g, linear(g, normed)));
  const corner = input([3], { dtype: "int32", values: [3, 0, 0] });
  const caches = [rotated(key), value].map((update) =>
    op("DYNAMIC_UPDATE_SLICE", [input([12, HEADS, DEPTH]), update, corner]),
  );
  const scores = (products) => op("ADD", [products, input([rows, 12])]);
  const mixed = attention(g, [rotated(query), ...caches], { scores });
  const y = op("ADD", [x, linear(g, merged(g, mixed))]);
  const wide = norm(g, y, WIDTH, false);
  const [gate, up] = [0, 1].map(() => linear(g, wide, WIDTH, 2 * WIDTH));
  const gated = op("MUL", [op("MUL", [gate, op("LOGISTIC", [gate])]), up]);
  return [op("ADD", [y, linear(g, gated, 2 * WIDTH)]), ...caches];
}

test.each([
  ["an encoder's block", 7, (g) => encoderBlock(g, g.input([5, WIDTH]))],
  ["a decoder's block, for a prompt", 10, (g) => decoderBlock(g, g.input([5, WIDTH]), 5)],
  ["a decoder's block, for one token", 10, (g) => decoderBlock(g, g.input([1, WIDTH]), 1)],
  [
    "DINOv2, narrowed: patches, a class token, positions, twelve blocks and a norm",
    130,
    (g) => {
      const { op, input, constant, ints } = g;
      const picture = op("TRANSPOSE", [input([1, 3, 28, 28]), ints([0, 2, 3, 1])]);
      const filter = constant([WIDTH, 14, 14, 3], { span: [-0.05, 0.05] });
      const patches = op("CONV_2D", [picture, filter, constant([WIDTH])], {
        Conv2D: { stride_w: 14, stride_h: 14, padding: "VALID" },
      });
      const tokens = op("CONCATENATION", [constant([1, WIDTH]), merged(g, patches)]);
      let x = op("ADD", [tokens, constant([5, WIDTH])]);
      for (let block = 0; block < 12; block++) x = encoderBlock(g, x);
      return norm(g, x, WIDTH, true);
    },
  ],
])("%s takes at most %d dispatches", async (_, most, build) => {
  expect((await expectAgreement(graph(build), 1e-4)).dispatches).toBeLessThanOrEqual(most);
});
