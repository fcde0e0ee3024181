import { load } from "flatrun";
import "../sums.js";

console.log(JSON.stringify(await runSums(load, "sums.tflite", JSON.parse(process.argv[2]))));
