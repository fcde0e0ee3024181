// Configures and builds the trees of CMakePresets.json.
import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findSources } from "../setup/sources.mjs";
import { findToolchain } from "../setup/toolchain.mjs";
import { ROOT, run } from "./process.mjs";

const FOLDERS = { wasm: "build/wasm", native: "build/sanitize", tsan: "build/tsan" };

/** @typedef {keyof typeof FOLDERS} Preset */

/**
 * Builds targets, after any set-up they need, and returns the folder of the build.
 * @param {Preset} preset
 * @param {readonly string[]} targets
 * @param {Record<string, string>} [variables] CMake variables; the others keep their last values.
 */
export async function buildTargets(preset, targets, variables = {}) {
  const toolchain = await findToolchain();
  const { cmake, env } = toolchain;
  const folder = join(ROOT, FOLDERS[preset]);

  const record = join(folder, "configured.json");
  const last = existsSync(record) ? await readFile(record, "utf8") : "{}";
  /** @type {Record<string, string>} */
  const wanted = {
    ...JSON.parse(last),
    ...toolchain.variables,
    ...(preset === "wasm" ? {} : toolchain.nativeVariables),
    ...(await findSources()),
    ...variables,
  };
  if (JSON.stringify(wanted) !== last) {
    const definitions = Object.entries(wanted).map(([name, value]) => `-D${name}=${value}`);
    await rm(record, { force: true });
    await run(cmake, ["--preset", preset, ...definitions], {
      env,
      stdio: ["ignore", "ignore", "inherit"],
    });
    await writeFile(record, JSON.stringify(wanted));
  }

  await run(cmake, ["--build", folder, "--target", ...targets], { env });
  return folder;
}
