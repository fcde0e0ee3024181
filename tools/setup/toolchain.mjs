// Emscripten, CMake, Ninja and flatc: from PATH if all are there, else from conda-forge.
import { realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import which from "which";
import { outputOf } from "../lib/process.mjs";
import { condaEnvironment } from "./conda.mjs";

// One exact version, because the loader and the pinned Binaryen both depend on what it emits.
const EMSCRIPTEN = "4.0.9";
const PACKAGES = [
  `emscripten=${EMSCRIPTEN}`,
  "cmake=4",
  "ninja=1",
  "flatbuffers=25.12.19",
  "ccache",
];

/**
 * @typedef {object} Toolchain
 * @property {string} cmake
 * @property {NodeJS.ProcessEnv} env The environment for CMake.
 * @property {Record<string, string>} variables CMake variables for every build.
 * @property {Record<string, string>} nativeVariables Those for native builds.
 */

/**
 * @param {(program: string) => string} locate
 * @returns {Toolchain}
 */
function describe(locate) {
  return {
    cmake: locate("cmake"),
    env: { ...process.env, EMSCRIPTEN: dirname(realpathSync(locate("emcc"))) },
    variables: { CMAKE_MAKE_PROGRAM: locate("ninja"), FLATC: locate("flatc") },
    nativeVariables: {},
  };
}

function isOnPath() {
  return (
    ["emcc", "cmake", "ninja", "flatc"].every((it) => which.sync(it, { nothrow: true })) &&
    outputOf("emcc", ["-dumpversion"])?.replace("-git", "") === EMSCRIPTEN
  );
}

/** @returns {Promise<Toolchain>} */
export async function findToolchain() {
  if (isOnPath()) return describe((program) => which.sync(program));

  const prefix = await condaEnvironment(
    `emscripten-${EMSCRIPTEN}`,
    PACKAGES,
    `put Emscripten ${EMSCRIPTEN}, CMake 3.25 or later, Ninja and flatc on PATH`,
  );
  const bin = join(prefix, "bin");
  const toolchain = describe((program) => join(bin, program));
  // Last, so that it supplies Python where there is none, but never replaces the user's Node.
  toolchain.env.PATH = `${process.env.PATH}${delimiter}${bin}`;
  // Emscripten's clang also targets the host, and brings the sanitizers' libraries.
  toolchain.nativeVariables = {
    CMAKE_C_COMPILER: join(bin, "clang"),
    CMAKE_CXX_COMPILER: join(bin, "clang++"),
    CMAKE_LINKER_TYPE: "LLD",
  };
  return toolchain;
}
