// Models of any size, for seeing how time grows: chains of dense layers.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../tools/lib/process.mjs";
import { findToolchain } from "../tools/setup/toolchain.mjs";

/** @typedef {{ name: string, nodes: number, batch: number, width: number }} Chain */

/** @type {readonly Chain[]} */
export const CHAINS = [
  { name: "smallest", nodes: 1, batch: 1, width: 1 },
  { name: "base", nodes: 100, batch: 32, width: 32 },
  { name: "ten-times-the-batch", nodes: 100, batch: 320, width: 32 },
  { name: "ten-times-the-nodes", nodes: 1000, batch: 32, width: 32 },
];

/**
 * The model in flatc's JSON. Layer i reads tensor 2i, with weights 2i + 1, into tensor 2i + 2.
 * @param {Chain} chain
 */
function describe({ nodes, batch, width }) {
  // Each layer averages its inputs, so values never overflow, nor turn denormal and slow.
  const weights = [...new Uint8Array(new Float32Array(width * width).fill(1 / width).buffer)];
  const activations = { shape: [batch, width], type: "FLOAT32" };
  const layers = [...Array(nodes).keys()];
  const subgraph = {
    tensors: [
      activations,
      ...layers.flatMap((i) => [
        { shape: [width, width], type: "FLOAT32", buffer: i + 1 },
        activations,
      ]),
    ],
    inputs: [0],
    outputs: [2 * nodes],
    operators: layers.map((i) => ({ inputs: [2 * i, 2 * i + 1, -1], outputs: [2 * i + 2] })),
  };
  return {
    version: 3,
    operator_codes: [{ builtin_code: "FULLY_CONNECTED" }],
    subgraphs: [subgraph],
    buffers: [{}, ...layers.map(() => ({ data: weights }))],
  };
}

/**
 * Writes NAME.tflite for each chain.
 * @param {string} folder
 */
export async function writeChains(folder) {
  const { FLATC } = (await findToolchain()).variables;
  for (const chain of CHAINS) {
    const json = join(folder, `${chain.name}.json`);
    await writeFile(json, JSON.stringify(describe(chain)));
    await run(FLATC, ["--binary", "-o", folder, "schema/model.fbs", json]);
  }
}
