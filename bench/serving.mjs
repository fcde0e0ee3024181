// npm run bench:serving -- [--workers N] [--seconds N] MODEL.tflite
// Runs a second on one thread, in a pool, and through `flatrun serve` with binary tensors.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { load } from "flatrun";
import { createPool } from "flatrun/node";
import { main, ROOT, ToolError, userPath } from "../tools/lib/process.mjs";

const ROUNDS = 5;
/** So that a worker always finds its next run waiting. */
const CLIENTS_PER_WORKER = 2;
const ARRAYS = { float32: Float32Array, int32: Int32Array, int8: Int8Array, uint8: Uint8Array };

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { workers: { type: "string", default: "2" }, seconds: { type: "string", default: "2" } },
});

/** @typedef {{ shape: number[], data: InstanceType<(typeof ARRAYS)[keyof ARRAYS]> }} Input */

/**
 * @param {import("flatrun").TensorInfo} info
 * @returns {Input}
 */
function inputFor({ dtype, shape: declared }) {
  const array = ARRAYS[/** @type {keyof ARRAYS} */ (dtype)];
  if (!array) throw new ToolError(`Inputs may be ${Object.keys(ARRAYS).join(", ")}, not ${dtype}`);
  const shape = declared.map(Math.abs);
  return { shape, data: new array(shape.reduce((count, dim) => count * dim, 1)).fill(1) };
}

/**
 * Runs a second, with `clients` of them under way at once.
 * @param {() => Promise<unknown>} run
 * @param {number} clients
 */
async function throughput(run, clients) {
  const start = performance.now();
  let runs = 0;
  const client = async () => {
    for (; performance.now() - start < 1000 * Number(flags.seconds); runs++) await run();
  };
  await Promise.all(Array.from({ length: clients }, client));
  return (1000 * runs) / (performance.now() - start);
}

/**
 * Gives a function that sends the server one request.
 * @param {import("node:stream").Readable} serverLog
 * @param {Input[]} inputs
 */
async function createClient(serverLog, inputs) {
  const lines = createInterface({ input: serverLog });
  const { url, models, error } = JSON.parse((await once(lines, "line"))[0]);
  if (error) throw new ToolError(error.message);
  const modelUrl = `${url}/v2/models/${encodeURIComponent(models[0])}`;
  const metadata = await (await fetch(modelUrl)).json();
  const heads = inputs.map(({ shape, data }, i) => ({
    ...metadata.inputs[i],
    shape,
    parameters: { binary_data_size: data.byteLength },
  }));
  const json = Buffer.from(
    JSON.stringify({ parameters: { binary_data_output: true }, inputs: heads }),
  );
  const body = Buffer.concat([json, ...inputs.map(({ data }) => new Uint8Array(data.buffer))]);
  const options = { method: "POST", headers: { "Inference-Header-Content-Length": json.length } };
  return async () => {
    const [response] = await once(request(`${modelUrl}/infer`, options).end(body), "response");
    await once(response.resume(), "end");
    if (response.statusCode !== 200) throw new ToolError(`The server said ${response.statusCode}`);
  };
}

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

await main(async () => {
  if (positionals.length !== 1) throw new ToolError("Name one .tflite file");
  const path = userPath(positionals[0]);
  const size = Number(flags.workers);
  const model = await load(path, { backend: "cpu", threads: 1 });
  const pool = await createPool(path, { size });
  const inputs = model.inputs.map(inputFor);
  const command = [join(ROOT, "dist/flatrun-cli.cjs"), "serve", path, "--json", "--port", "0"];
  const server = spawn(process.execPath, [...command, "--workers", flags.workers]);
  try {
    const post = await createClient(server.stdout, inputs);
    const round = async () => ({
      thread: await throughput(() => model.run(inputs), 1),
      pool: await throughput(() => pool.run(inputs), CLIENTS_PER_WORKER * size),
      serve: await throughput(post, CLIENTS_PER_WORKER * size),
    });
    await round();
    /** @type {Awaited<ReturnType<typeof round>>[]} */
    const rounds = [];
    while (rounds.length < ROUNDS) rounds.push(await round());
    /** @param {(rates: (typeof rounds)[number]) => number} figure */
    const typical = (figure) => median(rounds.map(figure));
    console.log(`one thread  ${typical(({ thread }) => thread).toFixed(1)} runs/s`);
    const speedup = typical(({ pool, thread }) => pool / thread).toFixed(2);
    console.log(
      `pool of ${size}   ${typical(({ pool }) => pool).toFixed(1)} runs/s, ${speedup}x one thread`,
    );
    const share = (100 * typical(({ serve, pool }) => serve / pool)).toFixed(0);
    console.log(
      `serve       ${typical(({ serve }) => serve).toFixed(1)} runs/s, ${share}% of the pool`,
    );
  } finally {
    server.kill();
  }
});
