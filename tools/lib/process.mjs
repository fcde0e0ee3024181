// Running other programs from the project's scripts.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = resolve(fileURLToPath(import.meta.url), "../../..");

/**
 * Resolves a path from the command line. npm runs scripts in the root, wherever the user was.
 * @param {string} path
 */
export const userPath = (path) => resolve(process.env.INIT_CWD ?? "", path);

/** A failure that its message explains in full, so it is shown with no stack. */
export class ToolError extends Error {}

/**
 * Runs a program in the project's root, with its output shown.
 * @param {string} program
 * @param {readonly string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 */
export async function run(program, args, options) {
  const child = spawn(program, args, { cwd: ROOT, stdio: "inherit", ...options });
  const [status, signal] = await once(child, "close");
  if (status !== 0) throw new ToolError(`${basename(program)} failed (${signal ?? status})`);
}

/**
 * Runs a command that an npm package installs.
 * @param {string} name
 * @param {readonly string[]} args
 */
export const runPackage = (name, args) => run(join(ROOT, "node_modules/.bin", name), args);

/**
 * What a program prints, or undefined if it is missing or fails.
 * @param {string} program
 * @param {readonly string[]} args
 */
export function outputOf(program, args) {
  const { status, stdout } = spawnSync(program, args, { cwd: ROOT, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * Runs the body of a script, and turns a ToolError into its message and a failing exit code.
 * @param {() => Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    console.error(`flatrun: ${error.message}`);
    process.exitCode = 1;
  }
}
