// Runs clang-tidy on C++ files, with the flags that the build gives them.
import { execFile } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { buildTargets } from "./cmake.mjs";
import { ROOT, ToolError } from "./process.mjs";

const DATABASE = "compile_commands.json";

/**
 * Writes one command for each file, because clang-tidy would run every variant. A file is read as
 * wasm, which is what ships, unless only the native build has it.
 * @param {readonly string[]} files
 */
async function writeDatabase(files) {
  /** @type {Map<string, object>} */
  const commands = new Map();
  for (const preset of /** @type {const} */ (["wasm", "native"])) {
    const tree = await buildTargets(preset, ["flatrun_generated"], { FLATRUN_TESTS: "tests" });
    for (const command of JSON.parse(await readFile(join(tree, DATABASE), "utf8"))) {
      if (!commands.has(command.file)) commands.set(command.file, command);
    }
    if (files.every((file) => file.endsWith(".h") || commands.has(join(ROOT, file)))) break;
  }
  const folder = join(ROOT, "build/lint");
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, DATABASE), JSON.stringify([...commands.values()]));
  return folder;
}

/**
 * @param {string} program
 * @param {readonly string[]} files Relative to the project's root.
 */
export async function clangTidy(program, files) {
  const database = await writeDatabase(files);
  const queue = files.values();
  let failures = 0;
  async function work() {
    for (const file of queue) {
      try {
        await promisify(execFile)(program, ["--quiet", "-p", database, file], { cwd: ROOT });
      } catch (error) {
        const { stdout, message } = /** @type {Error & { stdout?: string }} */ (error);
        console.error(stdout || message);
        failures++;
      }
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failures > 0) throw new ToolError(`clang-tidy found faults in ${failures} files`);
}
