// The models that the programs load, as files of `folder`.
import { writeModel } from "../js/support/model-writer.mjs";
import { affine, identity, unary } from "../js/support/models.mjs";
import { saved } from "../js/support/scripts.mjs";

const pair = { shape: [1, 2] };
const arithmetic = (key) => ({
  tensors: { a: pair, b: pair, sum: pair, difference: pair },
  nodes: [
    { op: key === "product" ? "MUL" : "ADD", inputs: ["a", "b"], outputs: ["sum"] },
    { op: "SUB", inputs: ["a", "b"], outputs: ["difference"] },
  ],
  inputs: ["a", "b"],
  outputs: ["sum", "difference"],
  // In another order than the subgraph's.
  signature: {
    key,
    inputs: { left: "b", right: "a" },
    outputs: { less: "difference", more: "sum" },
  },
});
const quantized = (dtype, zeroPoint) => ({
  dtype,
  shape: [1, 3],
  fields: { quantization: { scale: [0.5], zero_point: [zeroPoint] } },
});

const MODELS = {
  affine: affine(),
  arithmetic: writeModel([arithmetic("sum"), arithmetic("product")]),
  bytes: unary("RELU", quantized("uint8", 10)),
  signed: unary("RELU", quantized("int8", -10)),
  negate: unary("NEG", { dtype: "int32", shape: [2, 1] }),
  floats: unary("NEG", { shape: [1, 3] }),
  not: unary("LOGICAL_NOT", { dtype: "bool", shape: [2] }),
  long: identity({ dtype: "int64", shape: [-1] }),
  widened: unary("CAST", { dtype: "int32", shape: [1] }, { dtype: "uint32", shape: [1] }),
  unsigned: identity({ dtype: "uint32", shape: [1] }),
};

for (const [name, bytes] of Object.entries(MODELS)) saved(`${name}.tflite`, bytes);
