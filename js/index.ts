export { compare } from "./compare.js";
export { FlatrunError, type ErrorCode } from "./errors.js";
export { imageToTensor } from "./helpers/image.js";
export { dequantize, quantize } from "./helpers/quantization.js";
export { topK } from "./helpers/top-k.js";
export { inspect } from "./inspect.js";
export { load } from "./load.js";
export { configure } from "./runtime/assets.js";
export type * from "./types.js";
