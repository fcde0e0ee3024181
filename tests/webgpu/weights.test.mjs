// Weights that stay narrow on the GPU, and layers that become one product, against arithmetic.
import { writeModel } from "../js/support/model-writer.mjs";
import { graph, quantized } from "./support/graphs.mjs";
import { expectAgreement, inPage } from "./support/page.mjs";

await inPage(({ passForHardware }) => passForHardware());

const range = (length, value) => Array.from({ length }, (_, i) => value(i));
const [UNITS, DEPTH, BLOCK] = [10, 64, 32];
const STORED = range(UNITS * DEPTH, (i) => ((i * 7 + (i >> 4)) % 16) - 8);
const HALVES = { 0x3c00: 1, 0x3800: 0.5, 0x4000: 2 };
const SCALES = range(STORED.length / BLOCK, (i) => Number(Object.keys(HALVES)[i % 3]));

const TABLES = {
  "int4 in blocks": [
    {
      details_type: "BlockwiseQuantization",
      details: { scales: 0, zero_points: -1, block_size: BLOCK },
    },
    (i) => HALVES[SCALES[Math.floor(i / BLOCK)]],
  ],
  "int4 with a scale for each row": [
    { scale: range(UNITS, (row) => 2 ** -row), zero_point: range(UNITS, () => 0) },
    (i) => 2 ** -Math.floor(i / DEPTH),
  ],
};

describe.each(Object.entries(TABLES))("%s", (_, [quantization, scaleAt]) => {
  const data = Uint8Array.from(
    range(STORED.length / 2, (i) => (STORED[2 * i] & 15) | ((STORED[2 * i + 1] & 15) << 4)),
  );
  const weights = STORED.map((value, i) => value * scaleAt(i));
  const rowOf = (row) => weights.slice(row * DEPTH, (row + 1) * DEPTH);
  const run = (nodes, x, values) => {
    const bytes = writeModel({
      tensors: {
        scales: { dtype: "float16", shape: [UNITS, 2], data: Uint16Array.from(SCALES) },
        table: { dtype: "int4", shape: [UNITS, DEPTH], data, fields: { quantization } },
        widened: { shape: [UNITS, DEPTH] },
        x,
        y: { shape: [] },
      },
      nodes,
      inputs: ["x"],
      outputs: ["y"],
    });
    return inPage(
      async ({ onGpu, callsOf }, bytes, values) => {
        let model;
        const writes = await callsOf(GPUQueue, "writeBuffer", async () => {
          model = await onGpu(bytes);
        });
        const [y] = await model.run([values]);
        const onCpu = model.placement.filter(({ backend }) => backend === "cpu");
        // The uniforms are not counted.
        const stored = writes.filter(({ args }) => args[0].usage & GPUBufferUsage.STORAGE);
        const largest = Math.max(...stored.map(({ args }) => args[2].byteLength));
        return { onCpu, y: [...y.data], isNarrow: largest <= 12 * 32 };
      },
      bytes,
      values,
    );
  };

  test.each([
    ["a layer's weights", 1, [{ op: "FULLY_CONNECTED", inputs: ["x", "table"], outputs: ["y"] }]],
    [
      "what a layer's weights are widened from",
      5,
      [
        { op: "DEQUANTIZE", inputs: ["table"], outputs: ["widened"] },
        { op: "FULLY_CONNECTED", inputs: ["x", "widened"], outputs: ["y"] },
      ],
    ],
  ])("as %s", async (_, rows, nodes) => {
    const x = range(rows * DEPTH, (i) => (i % 5) - 2);
    const y = range(rows * UNITS, (i) =>
      rowOf(i % UNITS).reduce((sum, w, k) => sum + w * x[Math.floor(i / UNITS) * DEPTH + k], 0),
    );
    expect(await run(nodes, { shape: [rows, DEPTH] }, x)).toEqual({ onCpu: [], y, isNarrow: true });
  });

  test("as a table of embeddings", async () => {
    const nodes = [{ op: "EMBEDDING_LOOKUP", inputs: ["x", "table"], outputs: ["y"] }];
    const ids = [9, 0, 4];
    expect(await run(nodes, { dtype: "int32", shape: [3] }, ids)).toEqual({
      onCpu: [],
      y: ids.flatMap(rowOf),
      isNarrow: true,
    });
  });
});

test.each([
  ["float32, with a bias missing", (g, units) => [g.constant([units, 24])], [true, false, true]],
  [
    "int8, with one scale or one for each unit",
    (g, units) => {
      const scale = units === 4 ? 0.01 : range(units, (unit) => 0.01 / (unit + 1));
      return [g.op("DEQUANTIZE", [g.constant([units, 24], quantized("int8", scale))])];
    },
    [false, false, false],
  ],
])("three layers of one input are one product: %s", async (_, weightsOf, hasBias) => {
  const model = graph((g) => {
    const x = g.input([5, 24]);
    const [a, b, c] = [12, 4, 4].map((units, i) =>
      g.op("FULLY_CONNECTED", [
        x,
        ...weightsOf(g, units),
        ...(hasBias[i] ? [g.constant([units])] : []),
      ]),
    );
    return g.op("CONCATENATION", [a, g.op("SUB", [b, c])], { Concatenation: { axis: 1 } });
  });
  expect((await expectAgreement(model)).dispatches).toBe(2);
});
