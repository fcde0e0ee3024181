// Damages a model's file where that matters: outside its weights.
import { readFileSync } from "node:fs";
import { inspect } from "flatrun";
import { ToolError } from "../lib/process.mjs";

/** A longer constant is weights, whose values change no index and no size. */
const LONGEST_MUTATED_CONSTANT = 128;
const EDGE_WORDS = [0, 1, 2, 3, 9, 255, 2 ** 16, 2 ** 24, 2 ** 31 - 1, -1, -2, -(2 ** 31)];

/**
 * @typedef {() => number} Random
 * @typedef {[start: number, end: number]} Span
 */

/** @type {<T>(random: Random, items: readonly T[], weigh?: (item: T) => number) => T} */
export function choose(random, items, weigh = () => 1) {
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
export async function readOriginal(path) {
  const file = readFileSync(path);
  const { entries } = await inspect(path).catch((/** @type {Error} */ error) => {
    throw new ToolError(`${path} is damaged already: ${error.message}`);
  });
  return { file, entries, spans: entries.length > 0 ? headersOf(file) : tablesOf(file) };
}

/**
 * Changes one to three words, or cuts the end off.
 * @param {Random} random
 * @param {{ file: Buffer, spans: Span[] }} original
 */
export function mutate(random, { file, spans }) {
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
