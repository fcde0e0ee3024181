// A worker that loads and runs each mutant between two good models.
import { parentPort } from "node:worker_threads";
import { FlatrunError, load } from "flatrun";
import { neighbourSums } from "../../tests/js/support/models.mjs";

const MAX_MEMORY_BYTES = 256 << 20;
const MAX_INPUT_VALUES = 1 << 21;
const TIMEOUT_MS = 500;
const WITNESS_WIDTH = 64;
const WITNESS = neighbourSums(WITNESS_WIDTH);

/**
 * @typedef {{ bytes: Uint8Array, entry?: string, backend: "cpu" | "reference", threads: number }} Trial
 * @typedef {{ outcome: string, fault?: string }} Verdict
 */

/**
 * Zeros and ones, which most models can take as indices too.
 * @param {import("flatrun").TensorInfo} info
 * @returns {import("flatrun").Shaped}
 */
function inputFor({ dtype, shape: declared }) {
  const shape = declared.map((dim) => (dim < 0 ? 2 : dim));
  const count = shape.reduce((product, dim) => product * dim, dtype.startsWith("complex") ? 2 : 1);
  // With no values, the input is refused.
  const bits = new Uint8Array(count > MAX_INPUT_VALUES ? 0 : count).map((_, i) => i % 3 && 1);
  if (dtype === "string") return { shape, data: Array.from(bits, String) };
  if (dtype === "bool" || dtype === "uint8") return { shape, data: bits };
  if (dtype === "float32" || dtype === "complex64") return { shape, data: new Float32Array(bits) };
  return { shape, data: dtype === "complex128" ? new Float64Array(bits) : Array.from(bits) };
}

/**
 * The witness adds each value to the next one, wrapping round.
 * @param {import("flatrun").Model} witness
 */
async function isIntact(witness) {
  const x = Float32Array.from({ length: WITNESS_WIDTH }, (_, i) => i * i);
  const [y] = await witness.run(x);
  return x.every((value, i) => y.data[i] === value + x[(i + 1) % WITNESS_WIDTH]);
}

/**
 * One witness lies in the heap before the mutant, and another is loaded after it.
 * @param {Trial} trial
 * @param {import("flatrun").Model} witness
 * @returns {Promise<Verdict>}
 */
async function judge({ bytes, ...options }, witness) {
  const witnesses = [witness];
  let mutant;
  let outcome = "ran";
  try {
    mutant = await load(bytes, { ...options, maxMemoryBytes: MAX_MEMORY_BYTES });
    witnesses.push(await load(WITNESS, { threads: 1 }));
    for (const runner of [mutant, ...Object.values(mutant.signatures)]) {
      await runner.run(runner.inputs.map(inputFor), { timeoutMs: TIMEOUT_MS });
    }
  } catch (error) {
    if (!(error instanceof FlatrunError) || error.code === "internal") throw error;
    outcome = `${mutant ? "run" : "load"} refused: ${error.code}`;
  }
  mutant?.dispose();
  for (const model of witnesses) {
    if (!(await isIntact(model)))
      return { outcome: "harmed", fault: "a good model's answer changed" };
  }
  witnesses[1]?.dispose();
  return { outcome };
}

const witness = await load(WITNESS, { threads: 2 });
parentPort?.on("message", async (trial) => parentPort?.postMessage(await judge(trial, witness)));
