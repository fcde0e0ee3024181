// Configures and builds the trees of CMakePresets.json.
import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import which from "which";
import { findSources } from "../setup/sources.mjs";
import { findToolchain } from "../setup/toolchain.mjs";
import { ROOT, run } from "./process.mjs";

const FOLDERS = {
  wasm: "build/wasm",
  release: "build/native",
  native: "build/sanitize",
  tsan: "build/tsan",
  fuzz: "build/fuzz",
  fuzz32: "build/fuzz32",
  coverage: "build/coverage",
};

/** @typedef {keyof typeof FOLDERS} Preset */

/**
 * With ccache, objects outlive a checkout, and are shared between checkouts.
 * @param {NodeJS.ProcessEnv} env
 */
function withCompilerCache(env) {
  const ccache = which.sync("ccache", { path: env.PATH, nothrow: true });
  if (!ccache) return env;
  const launchers = { CMAKE_C_COMPILER_LAUNCHER: ccache, CMAKE_CXX_COMPILER_LAUNCHER: ccache };
  return { ...launchers, CCACHE_BASEDIR: ROOT, CCACHE_NOHASHDIR: "1", ...env };
}

/**
 * Builds targets, after any set-up they need, and returns the folder of the build.
 * @param {Preset} preset
 * @param {readonly string[]} targets
 * @param {Record<string, string>} [variables] CMake variables; the others keep their last values.
 */
export async function buildTargets(preset, targets, variables = {}) {
  const toolchain = await findToolchain();
  const { cmake } = toolchain;
  const env = withCompilerCache(toolchain.env);
  const folder = join(ROOT, FOLDERS[preset]);

  const record = join(folder, "configured.json");
  /** @type {Record<string, string>} */
  let last = existsSync(record) ? JSON.parse(await readFile(record, "utf8")) : {};
  const namesItsCompiler = preset === "wasm" || preset === "fuzz32";
  const tools = { ...toolchain.variables, ...(namesItsCompiler ? {} : toolchain.nativeVariables) };
  // CMake cannot move a tree to another toolchain.
  if (Object.entries(tools).some(([name, path]) => name in last && last[name] !== path)) {
    await rm(folder, { recursive: true });
    last = {};
  }

  const wanted = { ...last, ...tools, ...(await findSources()), ...variables };
  if (!isDeepStrictEqual(wanted, last)) {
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
