// Between TensorFlow.js's tensors, which have few types, and a model's.
import * as tf from "@tensorflow/tfjs-core";
import { kindOf } from "../../errors.js";
import { dequantize, type Input, type Tensor, type TensorInfo } from "../../index.js";
import { countOf, ENCODINGS } from "../../tensors/dtypes.js";
import { convert, mismatch } from "../../tensors/values.js";

const isFloat = ({ dtype }: Pick<TensorInfo, "dtype">): boolean => dtype.includes("float");

function dataTypeOf(info: TensorInfo): tf.DataType {
  const { dtype } = info;
  if (dtype === "bool" || dtype === "string") return dtype;
  return isFloat(info) ? "float32" : dtype.startsWith("complex") ? "complex64" : "int32";
}

/** A dynamic dimension reads 1, as it does in TensorFlow Lite until it is resized. */
export function describe(
  info: TensorInfo,
): Required<Pick<tf.ModelTensorInfo, "name" | "shape" | "dtype">> {
  return { name: info.name, shape: info.shape.map(Math.abs), dtype: dataTypeOf(info) };
}

export function toInput(tensor: tf.Tensor, info: TensorInfo): Input {
  if (!(tensor instanceof tf.Tensor))
    throw mismatch(info, `was given ${kindOf(tensor)}, no tensor`);
  if (tensor.isDisposed) throw mismatch(info, "its tensor is disposed");
  const isWhole = tensor.dtype === "int32" || tensor.dtype === "bool";
  if (tensor.dtype !== dataTypeOf(info) && !(isWhole && ENCODINGS[info.dtype])) {
    throw mismatch(info, `was given ${tensor.dtype}`);
  }
  const values = tensor.dataSync() as Int32Array;
  const encoding = ENCODINGS[info.dtype];
  const data =
    !encoding || kindOf(values) === encoding.array.name ? values : convert(values, info, encoding);
  // tfjs-tflite also takes a shape that lacks its last dimensions of 1.
  const missing = info.shape.slice(tensor.rank).map(Math.abs);
  return { data, shape: countOf(missing) === 1 ? [...tensor.shape, ...missing] : tensor.shape };
}

export function toTensor(output: Tensor, info: TensorInfo): tf.Tensor {
  const shape = [...output.shape];
  if (output.dtype === "string") return tf.tensor(output.data as string[], shape, "string");
  if (output.dtype === "float32") return tf.tensor(output.data, shape);
  if (isFloat(output) || !ENCODINGS[output.dtype]?.range) {
    return tf.tensor(dequantize(output, info), shape);
  }
  const values = output.data as ArrayLike<number | bigint>;
  const isWide = output.dtype.endsWith("int64") || output.dtype === "uint32";
  if (!isWide) return tf.tensor(new Int32Array(values as Int32Array), shape);
  const narrowed = Int32Array.from(values, (value) => {
    if (value >= -(2 ** 31) && value < 2 ** 31) return Number(value);
    throw mismatch(info, `holds ${value}, which no tensor of tfjs can`);
  });
  return tf.tensor(narrowed, shape);
}
