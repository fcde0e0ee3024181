// Runs a model in a loop for as many seconds as it is told, and answers with its throughput.
import { parentPort, workerData } from "node:worker_threads";
import { load } from "flatrun";
import { sampleInput } from "../inputs.mjs";
import { throughput } from "./throughput.mjs";

const model = await load(workerData, { backend: "cpu", threads: 1 });
const inputs = model.inputs.map(sampleInput);

parentPort?.on("message", async (seconds) => {
  parentPort?.postMessage(await throughput(() => model.run(inputs), seconds));
});
