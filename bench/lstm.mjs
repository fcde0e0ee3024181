// An LSTM over a sequence of any length, as TensorFlow's converter writes Keras 3's
// `LSTM(128, return_sequences=True)`: a WHILE loop whose body runs one step, and puts the new state
// in the sequence of outputs by concatenating the rows before it, the state, and the rows after it.
// A runtime that copies those rows takes time quadratic in the length.
import seedrandom from "seedrandom";
import { writeModel } from "../tests/js/support/model-writer.mjs";

/** @typedef {import("../tests/js/support/model-writer.mjs").GraphSpec} GraphSpec */
/** @typedef {import("../tests/js/support/model-writer.mjs").NodeSpec} NodeSpec */

export const LSTM_STEPS = [100, 4000];
export const FEATURES = 64;
export const UNITS = 128;

/** @param {number[]} shape */
function weights(...shape) {
  const random = seedrandom(shape.join());
  const length = shape.reduce((product, extent) => product * extent);
  return { shape, data: Float32Array.from({ length }, () => (random() - 0.5) / 5) };
}

/** Each has a row for every unit of the input, forget, cell and output gates, in that order. */
export const WEIGHTS = {
  kernel: weights(4 * UNITS, FEATURES),
  recurrentKernel: weights(4 * UNITS, UNITS),
  bias: weights(4 * UNITS),
};

const floats = (/** @type {number[]} */ ...shape) => ({ shape });
const ints = (/** @type {number[]} */ ...shape) => ({ shape, dtype: "int32" });
const scalar = (/** @type {number} */ value) => ({ ...ints(), data: Int32Array.of(value) });
const vector = (/** @type {number[]} */ ...values) => ({
  ...ints(values.length),
  data: Int32Array.from(values),
});

/** The loop's variables. The converter counts the steps twice. */
const variablesOf = (/** @type {number} */ steps) => ({
  counter: ints(),
  t: ints(),
  sequence: floats(steps, 1, UNITS),
  h: floats(1, UNITS),
  c: floats(1, UNITS),
  xs: floats(steps, 1, FEATURES),
});

/**
 * @typedef {[NodeSpec["op"], NodeSpec["inputs"], GraphSpec["tensors"], NodeSpec["options"]?]} Row
 * An operator, its inputs, the tensors that it makes, and its options.
 */

/**
 * @param {GraphSpec["tensors"]} inputs
 * @param {GraphSpec["tensors"]} constants
 * @param {Row[]} rows
 * @param {string[]} outputs
 * @returns {GraphSpec}
 */
const graphOf = (inputs, constants, rows, outputs) => ({
  tensors: Object.assign({}, inputs, constants, ...rows.map(([, , made]) => made)),
  nodes: rows.map(([op, inputs, made, options]) => ({
    op,
    inputs,
    outputs: Object.keys(made),
    options,
  })),
  inputs: Object.keys(inputs),
  outputs,
});

/** @param {number} steps */
function mainGraph(steps) {
  const constants = {
    zero: scalar(0),
    zeroSequence: { shape: [steps, 1, UNITS], data: new Float32Array(steps * UNITS) },
    zeroState: { shape: [1, UNITS], data: new Float32Array(UNITS) },
    timeMajor: vector(steps, 1, FEATURES),
    batchMajor: vector(1, steps, UNITS),
  };
  const variables = variablesOf(steps);
  const initial = ["zero", "zero", "zeroSequence", "zeroState", "zeroState", "timeMajorX"];
  const loop = { cond_subgraph_index: 1, body_subgraph_index: 2 };
  /** @type {Row[]} */
  const rows = [
    ["RESHAPE", ["x", "timeMajor"], { timeMajorX: variables.xs }],
    ["WHILE", initial, variables, ["WhileOptions", loop]],
    ["RESHAPE", ["sequence", "batchMajor"], { y: floats(1, steps, UNITS) }],
  ];
  return graphOf({ x: floats(1, steps, FEATURES) }, constants, rows, ["y"]);
}

/** @param {number} steps */
function conditionGraph(steps) {
  const bool = { shape: [], dtype: "bool" };
  /** @type {Row[]} */
  const rows = [
    ["LESS", ["t", "steps"], { hasInput: bool }],
    ["LESS", ["counter", "steps"], { isUnderLimit: bool }],
    ["LOGICAL_AND", ["isUnderLimit", "hasInput"], { goesOn: bool }],
  ];
  return graphOf(variablesOf(steps), { steps: scalar(steps) }, rows, ["goesOn"]);
}

/** @param {number} steps */
function bodyGraph(steps) {
  const constants = {
    ...WEIGHTS,
    one: scalar(1),
    vectorShape: vector(1),
    rowShape: vector(1, 1, UNITS),
    origin: vector(0, 0, 0),
    toEnd: vector(-1, -1, -1),
    innerOrigin: vector(0, 0),
    innerToEnd: vector(-1, -1),
  };
  const variables = variablesOf(steps);
  const [state, gates] = [floats(1, UNITS), floats(1, 4 * UNITS)];
  const split = { zi: state, zf: state, zg: state, zo: state };
  /** @type {Row[]} */
  const rows = [
    ["ADD", ["t", "one"], { nextT: ints() }],
    ["FULLY_CONNECTED", ["h", "recurrentKernel"], { fromH: gates }],
    ["ADD", ["counter", "one"], { nextCounter: ints() }],
    ["GATHER", ["xs", "t"], { x: floats(1, FEATURES) }],
    ["FULLY_CONNECTED", ["x", "kernel"], { fromX: gates }],
    ["ADD", ["fromX", "fromH"], { sum: gates }],
    ["ADD", ["sum", "bias"], { z: gates }],
    ["SPLIT", ["one", "z"], split, ["SplitOptions", { num_splits: 4 }]],
    // c' = sigmoid(zf) c + sigmoid(zi) tanh(zg), and h' = sigmoid(zo) tanh(c').
    ["LOGISTIC", ["zi"], { i: state }],
    ["LOGISTIC", ["zf"], { f: state }],
    ["MUL", ["f", "c"], { kept: state }],
    ["LOGISTIC", ["zo"], { o: state }],
    ["TANH", ["zg"], { g: state }],
    ["MUL", ["i", "g"], { added: state }],
    ["ADD", ["kept", "added"], { nextC: state }],
    ["TANH", ["nextC"], { squashed: state }],
    ["MUL", ["o", "squashed"], { nextH: state }],
    // sequence' = concat(sequence[:t], [h'], sequence[t + 1:]).
    ["RESHAPE", ["t", "vectorShape"], { tVector: ints(1) }],
    ["CONCATENATION", ["tVector", "innerToEnd"], { sizeBefore: ints(3) }],
    ["SLICE", ["sequence", "origin", "sizeBefore"], { before: floats(-1, -1, -1) }],
    ["RESHAPE", ["nextT", "vectorShape"], { nextTVector: ints(1) }],
    ["CONCATENATION", ["nextTVector", "innerOrigin"], { startAfter: ints(3) }],
    ["SLICE", ["sequence", "startAfter", "toEnd"], { after: floats(-1, 1, UNITS) }],
    ["RESHAPE", ["nextH", "rowShape"], { row: floats(1, 1, UNITS) }],
    ["CONCATENATION", ["before", "row", "after"], { nextSequence: variables.sequence }],
  ];
  const next = ["nextCounter", "nextT", "nextSequence", "nextH", "nextC", "xs"];
  return graphOf(variables, constants, rows, next);
}

/** @param {number} steps */
export const lstmModel = (steps) =>
  writeModel([mainGraph(steps), conditionGraph(steps), bodyGraph(steps)]);
