// Plays a file of jobs in Node or Deno, and prints the results.
import { readFileSync } from "node:fs";
import process from "node:process";
import { configure, load } from "../../../dist/flatrun.node.mjs";
import { play } from "./play.mjs";

const { jobs, usesGpu } = JSON.parse(readFileSync(process.argv[2], "utf8"));

let binary = "no wasm";
configure({
  locate(name) {
    if (name.endsWith(".wasm")) binary = name;
    return new URL(`../../../dist/${name}`, import.meta.url);
  },
});

// Node's devices stop working once this is collected.
globalThis.gpu = usesGpu && (globalThis.navigator?.gpu ?? (await import("webgpu")).create([]));
const device = usesGpu ? await (await globalThis.gpu.requestAdapter()).requestDevice() : undefined;

const results = await play(load, jobs, { device });
console.log(
  JSON.stringify({ results, host: device?.adapterInfo.description ?? `${process.arch} ${binary}` }),
);
device?.destroy();
