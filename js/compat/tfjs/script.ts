// flatrun.tfjs.min.js: flatrun's script-tag build, with the global `tflite` on the same runtime.
import * as tflite from "./index.js";

export * from "../../index.js";

Object.assign(globalThis, { tflite });
