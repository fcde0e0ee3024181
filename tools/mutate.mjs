// npm run mutate -- FOLDER... [--count N] [--seed TEXT] [--save FOLDER]: damages the models in
// folders, and checks that each ends in a result or a refusal and harms no model beside it.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { FlatrunError, inspect, load } from "flatrun";
import seedrandom from "seedrandom";
import { main, ROOT, ToolError, userPath } from "./lib/process.mjs";

const MAX_MEMORY_BYTES = 256 << 20;
const MAX_INPUT_VALUES = 1 << 21;
const TIMEOUT_MS = 500;
const HANG_SECONDS = 30;
/** A longer constant is weights, whose values change no index and no size. */
const LONGEST_MUTATED_CONSTANT = 128;
const EDGE_WORDS = [0, 1, 2, 3, 9, 255, 2 ** 16, 2 ** 24, 2 ** 31 - 1, -1, -2, -(2 ** 31)];
const WITNESS_WIDTH = 64;

/**
 * @typedef {() => number} Random
 * @typedef {[start: number, end: number]} Span
 * @typedef {{ bytes: Uint8Array, entry?: string, backend: "cpu" | "reference", threads: number }} Trial
 * @typedef {{ outcome: string, fault?: string }} Verdict
 */

/** @type {<T>(random: Random, items: readonly T[], weigh?: (item: T) => number) => T} */
function choose(random, items, weigh = () => 1) {
  let left = random() * items.reduce((sum, item) => sum + weigh(item), 0);
  return items.find((item) => (left -= weigh(item)) < 0) ?? items[0];
}

/**
 * All of a .tflite file but its weights.
 * @param {Buffer} file
 */
function tablesOf(file) {
  const follow = (/** @type {number} */ at) => at + file.readUInt32LE(at);
  /** @type {(reference: number, slot: number) => number | undefined} */
  const listIn = (reference, slot) => {
    const table = follow(reference);
    const slots = table - file.readInt32LE(table);
    const offset =
      4 + 2 * slot < file.readUInt16LE(slots) && file.readUInt16LE(slots + 4 + 2 * slot);
    return offset ? follow(table + offset) : undefined;
  };
  // Model.buffers[i].data
  const buffers = listIn(0, 4);
  const weights = Array.from({ length: buffers ? file.readUInt32LE(buffers) : 0 }, (_, i) => {
    const data = listIn(Number(buffers) + 4 + 4 * i, 0);
    return data ? [data + 4, data + 4 + file.readUInt32LE(data)] : [0, 0];
  }).filter(([start, end]) => end - start > LONGEST_MUTATED_CONSTANT);
  const edges = [0, ...weights.flat(), file.length].sort((a, b) => a - b);
  return edges.flatMap((start, i) => (i % 2 ? [] : [/** @type {Span} */ ([start, edges[i + 1]])]));
}

/**
 * The headers of a zip.
 * @param {Buffer} file
 * @returns {Span[]}
 */
function headersOf(file) {
  // eslint-disable-next-line no-control-regex -- They are the records' signatures.
  const records = file.toString("latin1").matchAll(/PK(\x01\x02|\x03\x04|\x05\x06)/g);
  return [...records].map(({ index }) => [index, Math.min(index + 46, file.length)]);
}

/** @param {string} path */
async function readOriginal(path) {
  const file = readFileSync(path);
  const { entries } = await inspect(path);
  return { file, entries, spans: entries.length > 0 ? headersOf(file) : tablesOf(file) };
}

/**
 * Changes one to three words, or cuts the end off.
 * @param {Random} random
 * @param {{ file: Buffer, spans: Span[] }} original
 */
function mutate(random, { file, spans }) {
  const below = (/** @type {number} */ end) => Math.floor(random() * end);
  const place = () => {
    const [start, end] = choose(random, spans, ([start, end]) => end - start);
    return Math.min((start + below(end - start)) & ~3, file.length - 4);
  };
  if (random() < 0.05) return file.subarray(0, place());
  const mutant = Buffer.from(file);
  for (let left = choose(random, [1, 1, 2, 3]); left > 0; left--) {
    const at = place();
    const word = file.readInt32LE(at);
    const changes = [
      word + choose(random, [-4, -1, 1, 4]),
      word ^ (1 << below(32)),
      word ^ (below(16) << (8 * below(4))),
      below(64),
      choose(random, EDGE_WORDS),
      file.readInt32LE(place()),
    ];
    mutant.writeInt32LE(choose(random, changes) | 0, at);
  }
  return mutant;
}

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
    witnesses.push(await load(workerData, { threads: 1 }));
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

/** Judges trials in a worker, which is replaced after a fault. */
class Watchdog {
  /** @type {Worker | undefined} */
  #worker;
  #witness;

  /** @param {Uint8Array} witness */
  constructor(witness) {
    this.#witness = witness;
  }

  /** @param {Trial} trial */
  async judge(trial) {
    this.#worker ??= new Worker(new URL(import.meta.url), { workerData: this.#witness });
    const worker = this.#worker;
    let timer;
    /** @type {Verdict} */
    const verdict = await new Promise((resolve) => {
      // Ticks, so that the time for which the process was suspended does not count.
      let ticks = 0;
      const hang = { outcome: "hung", fault: `no outcome in ${HANG_SECONDS} s` };
      timer = setInterval(() => ++ticks > HANG_SECONDS && resolve(hang), 1000);
      worker.removeAllListeners("error").once("message", resolve);
      worker.once("error", ({ message }) => resolve({ outcome: "crashed", fault: message }));
      worker.postMessage(trial);
    });
    clearInterval(timer);
    if (verdict.fault) await this.stop();
    return verdict;
  }

  async stop() {
    await this.#worker?.terminate();
    this.#worker = undefined;
  }
}

/** @param {string} folder */
function modelsUnder(folder) {
  const models = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(tflite|task)$/.test(name))
    .sort()
    .map((name) => join(folder, name));
  if (models.length === 0) throw new ToolError(`${folder} has no .tflite or .task file`);
  return models;
}

async function runTrials() {
  const { values: flags, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      count: { type: "string", default: "1000" },
      seed: { type: "string", default: "1" },
      save: { type: "string", default: join(ROOT, "build/mutants") },
    },
  });
  const count = Number(flags.count);
  if (positionals.length === 0 || !(count >= 1)) {
    throw new ToolError(
      "Usage: npm run mutate -- FOLDER... [--count N] [--seed TEXT] [--save FOLDER]",
    );
  }
  const folders = positionals.map(userPath).map(modelsUnder);
  const { neighbourSums } = await import("../tests/js/support/models.mjs");
  const watchdog = new Watchdog(neighbourSums(WITNESS_WIDTH));
  /** @type {Map<string, Awaited<ReturnType<typeof readOriginal>>>} */
  const originals = new Map();
  /** @type {Record<string, number>} */
  const outcomes = {};
  let faults = 0;

  for (let i = 0; i < count; i++) {
    const random = seedrandom(`${flags.seed} ${i}`);
    // Folders take turns, so that many small models do not crowd out a few real ones.
    const path = choose(random, folders[i % folders.length]);
    const original = originals.get(path) ?? (await readOriginal(path));
    originals.set(path, original);
    const bytes = mutate(random, original);
    const backend = random() < 0.75 ? "cpu" : "reference";
    const options = { entry: choose(random, original.entries), threads: choose(random, [1, 2]) };
    const { outcome, fault } = await watchdog.judge({ bytes, backend, ...options });
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    if (!fault) continue;
    faults++;
    const saved = join(userPath(flags.save), `${flags.seed}-${i}-${basename(path)}`);
    mkdirSync(userPath(flags.save), { recursive: true });
    writeFileSync(saved, bytes);
    console.log(`${saved} ${JSON.stringify({ backend, ...options, outcome, fault })}`);
  }
  await watchdog.stop();
  for (const outcome of Object.keys(outcomes).sort())
    console.log(`${outcomes[outcome]}\t${outcome}`);
  console.log(`${count} mutants of ${originals.size} models, ${faults} faults`);
  if (faults > 0) throw new ToolError("Some mutants were neither run nor refused safely");
}

if (isMainThread) {
  await main(runTrials);
} else {
  const witness = await load(workerData, { threads: 2 });
  parentPort?.on("message", async (trial) => parentPort?.postMessage(await judge(trial, witness)));
}
