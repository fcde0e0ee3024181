// Small models whose outputs follow from arithmetic.
import { writeModel } from "./model-writer.mjs";

/** y = x * [1, 2, 3] + 10, for any batch. */
export const affine = () =>
  writeModel({
    tensors: {
      x: { shape: [-1, 3] },
      scale: { shape: [3], data: Float32Array.of(1, 2, 3) },
      offset: { shape: [], data: Float32Array.of(10) },
      scaled: { shape: [-1, 3] },
      y: { shape: [-1, 3] },
    },
    nodes: [
      { op: "MUL", inputs: ["x", "scale"], outputs: ["scaled"] },
      { op: "ADD", inputs: ["scaled", "offset"], outputs: ["y"] },
    ],
    inputs: ["x"],
    outputs: ["y"],
  });

/**
 * Its input is its output.
 * @param {import("./model-writer.mjs").TensorSpec} tensor
 */
export const identity = (tensor) =>
  writeModel({ tensors: { x: tensor }, inputs: ["x"], outputs: ["x"] });

/**
 * y = op(x).
 * @param {string} op
 * @param {import("./model-writer.mjs").TensorSpec} x
 * @param {import("./model-writer.mjs").TensorSpec} y
 * @param {Uint8Array} [customOptions]
 */
export const unary = (op, x, y = x, customOptions = undefined) =>
  writeModel({
    tensors: { x, y },
    nodes: [{ op, inputs: ["x"], outputs: ["y"], customOptions }],
    inputs: ["x"],
    outputs: ["y"],
  });

/** difference = a - b, under the given names. */
export const subtraction = (a = "a", b = "b", difference = "difference") =>
  writeModel({
    tensors: {
      a: { name: a, shape: [-1] },
      b: { name: b, shape: [-1] },
      difference: { name: difference, shape: [-1] },
    },
    nodes: [{ op: "SUB", inputs: ["a", "b"], outputs: ["difference"] }],
    inputs: ["a", "b"],
    outputs: ["difference"],
  });

/**
 * y[row, i] = x[row, i] + x[row, i + 1], wrapping round, as a matrix product that threads share.
 * @param {number} width
 */
export function neighbourSums(width) {
  const weights = new Float32Array(width * width);
  for (let i = 0; i < width; i++)
    weights[i * width + i] = weights[i * width + ((i + 1) % width)] = 1;
  return writeModel({
    tensors: {
      x: { shape: [-1, width] },
      weights: { shape: [width, width], data: weights },
      y: { shape: [-1, width] },
    },
    nodes: [{ op: "FULLY_CONNECTED", inputs: ["x", "weights"], outputs: ["y"] }],
    inputs: ["x"],
    outputs: ["y"],
  });
}

/**
 * @param {number} initial
 * @returns {import("./model-writer.mjs").GraphSpec[]}
 */
function accumulatorGraphs(initial) {
  const scalar = { shape: [1] };
  const handle = { dtype: "resource", shape: [] };
  /** @type {import("./model-writer.mjs").NodeSpec} */
  const open = {
    op: "VAR_HANDLE",
    inputs: [],
    outputs: ["handle"],
    options: ["VarHandleOptions", { shared_name: "total" }],
  };
  return [
    {
      tensors: { x: scalar, handle, before: scalar, after: scalar },
      nodes: [
        {
          op: "CALL_ONCE",
          inputs: [],
          outputs: [],
          options: ["CallOnceOptions", { init_subgraph_index: 1 }],
        },
        open,
        { op: "READ_VARIABLE", inputs: ["handle"], outputs: ["before"] },
        { op: "ADD", inputs: ["before", "x"], outputs: ["after"] },
        { op: "ASSIGN_VARIABLE", inputs: ["handle", "after"], outputs: [] },
      ],
      inputs: ["x"],
      outputs: ["after"],
      signature: { key: "add", inputs: { amount: "x" }, outputs: { total: "after" } },
    },
    {
      tensors: { handle, start: { ...scalar, data: Float32Array.of(initial) } },
      nodes: [open, { op: "ASSIGN_VARIABLE", inputs: ["handle", "start"], outputs: [] }],
      inputs: [],
      outputs: [],
    },
  ];
}

/** Adds its input to a variable that starts at 100, and gives the total. Its signature is "add". */
export const accumulator = () => writeModel(accumulatorGraphs(100));

/** The same, but it never writes the variable back: y = x + 100. */
export function offsetInVariable() {
  const [main, setUp] = accumulatorGraphs(100);
  return writeModel([{ ...main, nodes: main.nodes?.slice(0, -1) }, setUp]);
}

const flag = { dtype: "bool", shape: [] };
const passOn = { tensors: { flag }, inputs: ["flag"], outputs: ["flag"] };

/**
 * A node that loops for as long as `again` is true.
 * @param {number} index That of a `passOn` subgraph.
 * @returns {import("./model-writer.mjs").NodeSpec}
 */
const loopOn = (index) => ({
  op: "WHILE",
  inputs: ["again"],
  outputs: ["ended"],
  options: ["WhileOptions", { cond_subgraph_index: index, body_subgraph_index: index + 1 }],
});

/** Loops for as long as its input is true. If `always`, a constant takes that input's place. */
export const endlessIfTrue = (always = false) =>
  writeModel([
    {
      tensors: { again: always ? { ...flag, data: Uint8Array.of(1) } : flag, ended: flag },
      nodes: [loopOn(1)],
      inputs: always ? [] : ["again"],
      outputs: ["ended"],
    },
    passOn,
    passOn,
  ]);

/** The same, but then it counts the run, and gives the count. */
export function counterWithLoop() {
  const [{ tensors, nodes = [], outputs }, setUp] = accumulatorGraphs(0);
  const one = { shape: [1], data: Float32Array.of(1) };
  const main = {
    tensors: { ...tensors, x: one, again: flag, ended: flag },
    nodes: [loopOn(2), ...nodes],
    inputs: ["again"],
    outputs: [...outputs, "ended"],
  };
  return writeModel([main, setUp, passOn, passOn]);
}
