import type { FindAsset } from "./platform.js";

// Spelled out, because that is the form in which bundlers find assets.
export const findAsset: FindAsset = (name) => {
  switch (name) {
    case "flatrun-simd.wasm":
      return new URL("./flatrun-simd.wasm", import.meta.url);
    case "flatrun-relaxed.wasm":
      return new URL("./flatrun-relaxed.wasm", import.meta.url);
    case "flatrun-thread.js":
      return new URL("./flatrun-thread.js", import.meta.url);
    case "flatrun-webgpu.js":
      return new URL("./flatrun-webgpu.js", import.meta.url);
    default:
      return new URL("./flatrun-worker.js", import.meta.url);
  }
};
