// npm run bench:serving -- [--workers N] [--rounds N] [--seconds N] MODEL.tflite
// Runs a second on one thread, on several bare ones, in a pool, and through `flatrun serve`,
// with tensors in binary and in JSON.
import { once } from "node:events";
import { parseArgs } from "node:util";
import { Worker } from "node:worker_threads";
import { createPool } from "flatrun/node";
import { main, ToolError, userPath } from "../../tools/lib/process.mjs";
import { countOf } from "../flags.mjs";
import { sampleInput } from "../inputs.mjs";
import { median } from "../statistics.mjs";
import { createClient, startServer } from "./server.mjs";
import { throughput } from "./throughput.mjs";

/** So that a worker always finds its next run waiting. */
const CLIENTS_PER_WORKER = 2;
const WARM_UP_ROUNDS = 2;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    workers: { type: "string", default: "2" },
    rounds: { type: "string", default: "13" },
    seconds: { type: "string", default: "1" },
  },
});

/**
 * The most that these threads can give: nothing passes between them while they run.
 * @param {Worker[]} threads
 * @param {number} seconds
 */
async function bareThroughput(threads, seconds) {
  for (const thread of threads) thread.postMessage(seconds);
  const answers = await Promise.all(threads.map((thread) => once(thread, "message")));
  return answers.reduce((sum, [rate]) => sum + rate, 0);
}

/** @param {Record<"thread" | "bare" | "pool" | "binary" | "json", number>[]} rounds */
function printRounds(rounds) {
  /** @type {(figure: (rates: (typeof rounds)[number]) => number, digits: number) => number} */
  const typical = (figure, digits) => Number(median(rounds.map(figure)).toFixed(digits));
  /** @param {keyof (typeof rounds)[number]} way */
  const row = (way) => ({
    "runs/s": typical((rates) => rates[way], 1),
    "times one thread": typical((rates) => rates[way] / rates.thread, 2),
    "times the bare threads": typical((rates) => rates[way] / rates.bare, 2),
    "times the pool": typical((rates) => rates[way] / rates.pool, 2),
  });
  console.table({
    "one thread": row("thread"),
    "bare threads": row("bare"),
    pool: row("pool"),
    "serve, binary": row("binary"),
    "serve, JSON": row("json"),
  });
}

await main(async () => {
  if (positionals.length !== 1) throw new ToolError("Name one .tflite file");
  const path = userPath(positionals[0]);
  const [size, count] = [countOf(flags, "workers"), countOf(flags, "rounds")];
  const seconds = Number(flags.seconds);
  if (!(seconds > 0)) throw new ToolError(`--seconds takes a number above 0, not ${flags.seconds}`);

  const modelUrl = await startServer(path, size);
  const pool = await createPool(path, { size });
  const inputs = pool.inputs.map(sampleInput);
  const postBinary = await createClient(modelUrl, inputs, "binary");
  const postJson = await createClient(modelUrl, inputs, "json");
  const script = new URL("bare-thread.mjs", import.meta.url);
  const threads = Array.from({ length: size }, () => new Worker(script, { workerData: path }));

  const clients = CLIENTS_PER_WORKER * size;
  const rounds = [];
  while (rounds.length < WARM_UP_ROUNDS + count) {
    // Those that are compared are neighbours, so that a slow moment tends to cost both.
    rounds.push({
      bare: await bareThroughput(threads, seconds),
      thread: await bareThroughput(threads.slice(0, 1), seconds),
      pool: await throughput(() => pool.run(inputs), seconds, clients),
      binary: await throughput(postBinary, seconds, clients),
      json: await throughput(postJson, seconds, clients),
    });
  }
  printRounds(rounds.slice(WARM_UP_ROUNDS));
});
// The server and the bare threads would wait for more.
process.exit();
