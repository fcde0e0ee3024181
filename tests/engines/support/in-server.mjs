// Plays a file of jobs in Node or Deno, and prints the results.
import { readFileSync } from "node:fs";
import process from "node:process";
import { configure, load } from "../../../dist/flatrun.node.mjs";
import { play } from "./play.mjs";

const { jobs, binary, usesGpu } = JSON.parse(readFileSync(process.argv[2], "utf8"));

if (binary) {
  const locate = (name) =>
    new URL(`../../../dist/${name.endsWith(".wasm") ? binary : name}`, import.meta.url);
  configure({ locate });
}

// Node's devices stop working once this is collected.
globalThis.gpu = usesGpu && (globalThis.navigator?.gpu ?? (await import("webgpu")).create([]));
const device = usesGpu ? await (await globalThis.gpu.requestAdapter()).requestDevice() : undefined;

const results = await play(load, jobs, { device });
console.log(JSON.stringify({ results, host: device?.adapterInfo.description ?? process.arch }));
device?.destroy();
