import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../../../tools/lib/process.mjs";

export const folder = mkdtempSync(join(tmpdir(), "flatrun-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Gives the path of a file that lasts for one test file. */
export function saved(name, content) {
  const path = join(folder, name);
  writeFileSync(path, content);
  return path;
}

/**
 * Runs an async function in a new Node process, and resolves to its result once that process has
 * ended by itself. The function gets the package, by `require`, and then `args`.
 */
export async function inNewProcess(body, args = [], flags = [], env = {}) {
  const script = `(${body})(require("flatrun"), ...${JSON.stringify(args)})
    .then((result) => console.log(JSON.stringify(result)))`;
  const options = { cwd: ROOT, timeout: 50_000, env: { ...process.env, ...env } };
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    [...flags, "-e", script],
    options,
  );
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

/** Runs one of the project's scripts as npm would, for a user who is in `folder`. */
export function runScript(script, args = [], env = {}) {
  return spawnSync(process.execPath, [script, ...args], {
    cwd: ROOT,
    encoding: "utf8",
    env: { ...process.env, INIT_CWD: folder, ...env },
  });
}
