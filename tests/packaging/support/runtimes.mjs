import { join } from "node:path";
import { condaEnvironment } from "../../../tools/setup/conda.mjs";
import { tool } from "./project.mjs";

// Its makers' build. That of conda-forge crashes soon after any worker ends.
const BUN = tool(
  `@oven/bun-${process.platform}-${process.arch.replace("arm64", "aarch64")}/bin/bun`,
);

async function fromConda(name, version, program) {
  const otherwise = "leave out the packaging tests";
  const folder = await condaEnvironment(`${name}-${version}`, [`${name}=${version}`], otherwise);
  return join(folder, "bin", program);
}

/** The name of each, and the command that runs a script in it. */
export const RUNTIMES = [
  [`Node ${process.versions.node}`, [process.execPath]],
  ["Node 26", [await fromConda("nodejs", "26.10.0", "node")]],
  ["Bun", [BUN]],
  ["Deno", [await fromConda("deno", "2.8.0", "deno"), "run", "--allow-read"]],
];
