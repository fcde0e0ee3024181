// Models of any size, for seeing how time grows: chains of dense layers.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { writeModel } from "../tests/js/support/model-writer.mjs";

/** @typedef {{ name: string, nodes: number, batch: number, width: number }} Chain */

/** @type {readonly Chain[]} */
export const CHAINS = [
  { name: "smallest", nodes: 1, batch: 1, width: 1 },
  { name: "base", nodes: 100, batch: 32, width: 32 },
  { name: "ten-times-the-batch", nodes: 100, batch: 320, width: 32 },
  { name: "ten-times-the-nodes", nodes: 1000, batch: 32, width: 32 },
];

/** @param {Chain} chain */
function chainModel({ nodes, batch, width }) {
  // Each layer averages its inputs, so values never overflow, nor turn denormal and slow.
  const weights = { shape: [width, width], data: new Float32Array(width * width).fill(1 / width) };
  const activations = { shape: [batch, width] };
  const layers = [...Array(nodes).keys()];
  const tensors = layers.flatMap((i) => [
    [`w${i}`, weights],
    [`x${i + 1}`, activations],
  ]);
  return writeModel({
    tensors: { x0: activations, ...Object.fromEntries(tensors) },
    nodes: layers.map((i) => ({
      op: "FULLY_CONNECTED",
      inputs: [`x${i}`, `w${i}`],
      outputs: [`x${i + 1}`],
    })),
    inputs: ["x0"],
    outputs: [`x${nodes}`],
  });
}

/**
 * Writes NAME.tflite for each chain.
 * @param {string} folder
 */
export async function writeChains(folder) {
  for (const chain of CHAINS) {
    await writeFile(join(folder, `${chain.name}.tflite`), chainModel(chain));
  }
}
