// flatrun/litert: the exports of @litertjs/core. docs/migrating.md lists what differs.
export { CompiledModel } from "./compiled-model.js";
export type { CompileOptions } from "./compile.js";
export { Environment, type EnvironmentOptions, isWebGPUSupported } from "./environment.js";
export { supportsFeature } from "./features.js";
export { getDefaultEnvironment, LiteRtNotLoadedError } from "./current.js";
export {
  getGlobalLiteRt,
  getGlobalLiteRtPromise,
  getWebGpuDevice,
  setWebGpuDevice,
  LiteRt,
  loadAndCompile,
  loadLiteRt,
  type LoadLiteRtOptions,
  loadModelAndWeights,
  unloadLiteRt,
} from "./litert.js";
export type { SignatureRunner, TensorDetails } from "./signature.js";
export {
  type Accelerator,
  type CopyOptions,
  type Dimensions,
  type DType,
  Tensor,
  TensorBufferType,
  type TensorCopyFn,
  type TensorType,
  type TypedArray,
} from "./tensor.js";
