import { load } from "flatrun/inline";
import "../../sums.js";

globalThis.check = (options) => runSums(load, "/sums.tflite", options);
