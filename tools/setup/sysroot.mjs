// The C and C++ libraries that native binaries are built against, from conda-forge.
import { join } from "node:path";
import { condaEnvironment } from "./conda.mjs";

// The oldest that Node 20 runs on. A binary needs the glibc that it was linked with, or a later one.
const GLIBC = "2.28";
const GCC = "16.2.0";

/** By `process.arch`. */
const MACHINES = {
  x64: { platform: "linux-64", triple: "x86_64-conda-linux-gnu" },
  arm64: { platform: "linux-aarch64", triple: "aarch64-conda-linux-gnu" },
};

/** @typedef {keyof typeof MACHINES} Arch */

/**
 * The CMake variables with which clang builds for Linux on that processor, whichever this one is.
 * @param {Arch} arch
 * @returns {Promise<Record<string, string>>}
 */
export async function findSysroot(arch) {
  const { platform, triple } = MACHINES[arch];
  const prefix = await condaEnvironment(
    `sysroot-${arch}-${GLIBC}-gcc-${GCC}`,
    [
      `sysroot_${platform}=${GLIBC}`,
      `libgcc-devel_${platform}=${GCC}`,
      `libstdcxx-devel_${platform}=${GCC}`,
    ],
    "build with a compiler of your own, for this machine",
  );
  // conda's own configuration of clang would write its folder into the binary's search path.
  const flags = `--no-default-config --gcc-install-dir="${join(prefix, "lib/gcc", triple, GCC)}"`;
  return {
    CMAKE_SYSROOT: join(prefix, triple, "sysroot"),
    CMAKE_C_COMPILER_TARGET: triple,
    CMAKE_CXX_COMPILER_TARGET: triple,
    CMAKE_C_FLAGS: flags,
    CMAKE_CXX_FLAGS: flags,
    // A program then needs nothing but glibc.
    CMAKE_EXE_LINKER_FLAGS: "-static-libstdc++ -static-libgcc",
  };
}
