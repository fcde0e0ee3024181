// Configures and builds the trees of CMakePresets.json.
import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import which from "which";
import { findSources } from "../setup/sources.mjs";
import { findSysroot } from "../setup/sysroot.mjs";
import { findToolchain } from "../setup/toolchain.mjs";
import { ROOT, run } from "./process.mjs";

const FOLDERS = {
  wasm: "build/wasm",
  release: "build/native",
  arm64: "build/arm64",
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
 * The CMake variables that choose a tree's compiler and libraries.
 * @param {Preset} preset
 * @param {import("../setup/toolchain.mjs").Toolchain} toolchain
 */
async function toolsFor(preset, { variables, nativeVariables }) {
  if (preset === "wasm" || preset === "fuzz32") return variables;
  const hasClang = "CMAKE_CXX_COMPILER" in nativeVariables;
  const isLinuxX64 = process.platform === "linux" && process.arch === "x64";
  const arch =
    preset === "arm64" ? preset : preset === "release" && hasClang && isLinuxX64 && "x64";
  return { ...variables, ...nativeVariables, ...(arch && (await findSysroot(arch))) };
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
  const tools = await toolsFor(preset, toolchain);
  // CMake cannot move a tree to another toolchain.
  if (existsSync(record) && Object.entries(tools).some(([name, path]) => last[name] !== path)) {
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
