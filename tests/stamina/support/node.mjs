import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { folder, saved } from "../../js/support/scripts.mjs";
import { MODELS } from "./models.mjs";

export const PATIENCE_MS = 600_000;

for (const [name, bytes] of Object.entries(MODELS)) saved(name, bytes);

/**
 * Plays "file/name" of ../scenarios, which gets a host and `options`. The host has `flatrun`,
 * `seedrandom`, `read(model)` and `measure()`. With the option `onAddon`, every load is on "native".
 */
export async function inNode(scenario, options = {}) {
  const args = [folder, ...scenario.split("/"), JSON.stringify(options)];
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ["--expose-gc", "tests/stamina/support/in-node.mjs", ...args],
    { timeout: PATIENCE_MS },
  );
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}
