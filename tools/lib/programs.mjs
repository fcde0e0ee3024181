// The builds in which the C++ test programs run.
import { join } from "node:path";
import { ROOT, run, ToolError } from "./process.mjs";

/** Where the native tests leave the models that they build, for the fuzzers to start from. */
export const SEEDS = join(ROOT, "build/seeds");

const hasRelaxedSimd = parseInt(process.versions.node) >= 22;

/**
 * @typedef {object} Variant
 * @property {import("./cmake.mjs").Preset} preset
 * @property {string} runtime What the names of its programs end in.
 * @property {string[]} [nodeFlags] Given if its programs are wasm.
 * @property {string[]} [emulator] Given if its programs are for another processor.
 */

/** @satisfies {Record<string, Variant>} */
export const VARIANTS = {
  native: { preset: "native", runtime: "native" },
  tsan: { preset: "tsan", runtime: "native" },
  // QEMU_CPU in the environment names the model of processor.
  arm64: {
    preset: "arm64",
    runtime: "native",
    emulator: ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
  },
  simd: { preset: "wasm", runtime: "simd", nodeFlags: [] },
  relaxed: {
    preset: "wasm",
    runtime: "relaxed",
    nodeFlags: hasRelaxedSimd ? [] : ["--experimental-wasm-relaxed-simd"],
  },
};

// A model may ask for more memory than there is, which must be an error and not a crash.
const SANITIZER_OPTIONS = {
  ASAN_OPTIONS: "allocator_may_return_null=1",
  TSAN_OPTIONS: "allocator_may_return_null=1:halt_on_error=1",
  UBSAN_OPTIONS: "print_stacktrace=1",
};

/**
 * @param {string} list The value of --on.
 * @returns {(Variant & { name: string })[]}
 */
export function variantsNamed(list) {
  return list.split(",").map((name) => {
    const variant = Object.entries(VARIANTS).find(([known]) => known === name)?.[1];
    if (!variant)
      throw new ToolError(`--on takes ${Object.keys(VARIANTS).join(", ")}, not ${name}`);
    return { ...variant, name };
  });
}

/**
 * @param {Variant} variant
 * @param {string} program
 * @param {readonly string[]} args
 * @param {NodeJS.ProcessEnv} [env] Only a native program has an environment.
 */
export function runProgram({ nodeFlags, emulator = [] }, program, args, env) {
  if (nodeFlags) return run(process.execPath, [...nodeFlags, `${program}.cjs`, ...args]);
  const [command, ...rest] = [...emulator, program, ...args];
  return run(command, rest, { env: { ...SANITIZER_OPTIONS, ...process.env, ...env } });
}
