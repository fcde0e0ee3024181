// Asks a server whether it is live, on a new connection each time, as Kubernetes does. It is a thread
// of its own, so that the clients of a test do not delay it. A message asks for the worst time so far.
import { setTimeout } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { send } from "./client.mjs";

const ask = () => send(`${workerData}/v2/health/live`, { agent: false });
let worstMs = 0;
await ask();
parentPort.on("message", () => parentPort.postMessage(worstMs)).postMessage("ready");
for (;;) {
  const start = performance.now();
  const { status } = await ask();
  worstMs = Math.max(worstMs, status === 200 ? performance.now() - start : Infinity);
  await setTimeout(20);
}
