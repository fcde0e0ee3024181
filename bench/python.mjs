// Runs the benchmark's Python scripts, with the packages that bench/pytorch/requirements.txt pins.
import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT, run } from "../tools/lib/process.mjs";
import { cached } from "../tools/setup/cache.mjs";
import { condaEnvironment } from "../tools/setup/conda.mjs";

const PYTHON = "3.11.17";
const UV = "0.12.21";
const REQUIREMENTS = "bench/pytorch/requirements.txt";

/**
 * @param {string} script From the project's root.
 * @param {readonly string[]} args
 * @param {string} [requirements] Other pins.
 */
export async function runPython(script, args, requirements = REQUIREMENTS) {
  const environment = await condaEnvironment(
    `python-${PYTHON}-uv-${UV}`,
    [`python=${PYTHON}`, `uv=${UV}`],
    `run ${script} with your own Python`,
  );
  const python = ["--no-project", "--python", join(environment, "bin/python")];
  const packages = ["--with-requirements", join(ROOT, requirements)];
  const command = ["run", ...python, ...packages, join(ROOT, script), ...args];
  await run(join(environment, "bin/uv"), command);
}

/**
 * The paths of the files that a script writes into the folder that is its first argument. It runs
 * the first time, and again after a change to its sources or to the pins.
 * @param {string} name Of the folder in the cache.
 * @param {readonly string[]} sources The script, and then what it imports.
 * @param {readonly string[]} [args]
 */
export async function exported(name, sources, args = []) {
  const hash = createHash("sha256");
  for (const source of [...sources, REQUIREMENTS]) hash.update(await readFile(join(ROOT, source)));
  const folder = await cached(`${name}-${hash.digest("hex").slice(0, 8)}`, (into) =>
    runPython(sources[0], [into, ...args]),
  );
  return (await readdir(folder)).sort().map((file) => join(folder, file));
}
