// flatrun/files: NumPy arrays and lists of labels, from and to bytes. docs/helpers.md explains them.
import { invalidInput, kindOf } from "../errors.js";
import { checkInfo } from "../helpers/quantization.js";
import type { Tensor, TensorInfo } from "../types.js";
import { parseNpy } from "./npy.js";
import { fitArray, type ValueKind } from "./stored.js";

export { parseLabels } from "../packed/labels.js";
export { isNpy, writeNpy } from "./npy.js";

/**
 * The array of a .npy file. With `info` it gets that input's type and shape, and `values` says what
 * numbers mean that could mean two things. The result may view `bytes`.
 */
export function readNpy(
  bytes: Uint8Array | ArrayBuffer,
  info?: TensorInfo,
  options?: { values?: ValueKind },
): Tensor {
  const file = kindOf(bytes) === "ArrayBuffer" ? new Uint8Array(bytes) : (bytes as Uint8Array);
  if (kindOf(file) !== "Uint8Array")
    throw invalidInput(`readNpy takes bytes, not ${kindOf(bytes)}`);
  const array = parseNpy(file);
  if (!info) return { dtype: array.dtype, shape: array.shape, data: array.values } as Tensor;
  checkInfo(info);
  return fitArray(array, info, options?.values) as Tensor;
}
