import type { AssetName, FindAsset } from "./platform.js";

// Spelled out, because that is the form in which bundlers find assets.
function besideScript(name: AssetName): URL {
  switch (name) {
    case "flatrun-simd.wasm":
      return new URL("./flatrun-simd.wasm", import.meta.url);
    case "flatrun-relaxed.wasm":
      return new URL("./flatrun-relaxed.wasm", import.meta.url);
    case "flatrun-simd-common.wasm":
      return new URL("./flatrun-simd-common.wasm", import.meta.url);
    case "flatrun-relaxed-common.wasm":
      return new URL("./flatrun-relaxed-common.wasm", import.meta.url);
    case "flatrun-thread.js":
      // Vite would make a data: URL of so small a file, and a worker from one cannot share memory.
      return new URL("./flatrun-thread.js?no-inline", import.meta.url);
    case "flatrun-webgpu.js":
      return new URL("./flatrun-webgpu.js", import.meta.url);
    default:
      return new URL("./flatrun-worker.js", import.meta.url);
  }
}

// Before version 8, Vite's server copies a package's code to .vite/deps, but not its assets.
export const findAsset: FindAsset = (name) =>
  besideScript(name).href.replace("/.vite/deps/", "/flatrun/dist/");
