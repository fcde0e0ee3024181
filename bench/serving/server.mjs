// `flatrun serve` in a process of its own, and a client that sends it tensors.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT, ToolError } from "../../tools/lib/process.mjs";

/**
 * Resolves to the model's URL. The server ends with this process.
 * @param {string} path
 * @param {number} workers
 */
export async function startServer(path, workers) {
  const command = [join(ROOT, "dist/flatrun-cli.cjs"), "serve", path, "--json", "--port", "0"];
  const server = spawn(process.execPath, [...command, "--workers", String(workers)]);
  process.once("exit", () => server.kill());
  const [line] = await once(createInterface({ input: server.stdout }), "line");
  const { url, models, error } = JSON.parse(line);
  if (error) throw new ToolError(error.message);
  return `${url}/v2/models/${encodeURIComponent(models[0])}`;
}

/**
 * Gives a function that sends one request, and has it answered in the same form.
 * @param {string} modelUrl
 * @param {ReturnType<typeof import("../inputs.mjs").sampleInput>[]} inputs
 * @param {"binary" | "json"} form
 */
export async function createClient(modelUrl, inputs, form) {
  const isBinary = form === "binary";
  const metadata = await (await fetch(modelUrl)).json();
  const heads = inputs.map(({ shape, data }, i) => ({
    ...metadata.inputs[i],
    shape,
    ...(isBinary ? { parameters: { binary_data_size: data.byteLength } } : { data: [...data] }),
  }));
  const json = Buffer.from(
    JSON.stringify({ parameters: { binary_data_output: isBinary }, inputs: heads }),
  );
  const tensors = isBinary ? inputs.map(({ data }) => new Uint8Array(data.buffer)) : [];
  const body = Buffer.concat([json, ...tensors]);
  const options = { method: "POST", headers: { "Inference-Header-Content-Length": json.length } };
  return async () => {
    const [response] = await once(request(`${modelUrl}/infer`, options).end(body), "response");
    await once(response.resume(), "end");
    if (response.statusCode !== 200) throw new ToolError(`The server said ${response.statusCode}`);
  };
}
