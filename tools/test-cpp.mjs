// npm run test:cpp [-- --on native,simd,relaxed,tsan] [--filter PATTERN] [FILE_OR_FOLDER...]
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { buildTargets } from "./lib/cmake.mjs";
import { main, ROOT, run, ToolError, userPath } from "./lib/process.mjs";

const hasRelaxedSimd = parseInt(process.versions.node) >= 22;

/**
 * @type {Record<string, {
 *   preset: import("./lib/cmake.mjs").Preset, target: string, nodeFlags?: string[] }>}
 */
const SUITES = {
  native: { preset: "native", target: "tests_native" },
  tsan: { preset: "tsan", target: "tests_native" },
  simd: { preset: "wasm", target: "tests_simd", nodeFlags: [] },
  relaxed: {
    preset: "wasm",
    target: "tests_relaxed",
    nodeFlags: hasRelaxedSimd ? [] : ["--experimental-wasm-relaxed-simd"],
  },
};

// A model may ask for more memory than there is, which must be an error and not a crash.
const SANITIZER_OPTIONS = {
  ASAN_OPTIONS: "allocator_may_return_null=1",
  TSAN_OPTIONS: "allocator_may_return_null=1:halt_on_error=1",
  UBSAN_OPTIONS: "print_stacktrace=1",
};

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { on: { type: "string", default: "native" }, filter: { type: "string", default: "*" } },
});

/**
 * Runs a share of a program's tests, and returns how many that was.
 * @param {string} program
 * @param {string[] | undefined} nodeFlags Given if the program is wasm.
 * @param {number} shard
 * @param {number} shards
 * @returns {Promise<number>}
 */
async function runShard(program, nodeFlags, shard, shards) {
  const report = `${program}.${shard}.json`;
  const args = [
    "--gtest_brief=1",
    `--gtest_filter=${flags.filter}`,
    `--gtest_output=json:${report}`,
  ];
  if (nodeFlags) {
    await run(process.execPath, [...nodeFlags, `${program}.cjs`, ...args]);
  } else {
    const share = { GTEST_TOTAL_SHARDS: `${shards}`, GTEST_SHARD_INDEX: `${shard}` };
    await run(program, args, { env: { ...SANITIZER_OPTIONS, ...process.env, ...share } });
  }
  return JSON.parse(readFileSync(report, "utf8")).tests;
}

await main(async () => {
  const paths = positionals.map(userPath);
  const missing = paths.find((path) => !existsSync(path));
  if (missing) throw new ToolError(`There is no test file or folder ${missing}`);
  const picked = paths.map((path) => relative(ROOT, path)).join(";") || "tests";

  for (const name of flags.on.split(",")) {
    const suite = SUITES[name];
    if (!suite) throw new ToolError(`--on takes ${Object.keys(SUITES).join(", ")}, not ${name}`);
    console.error(`Building and running the C++ tests: ${name}`);
    const folder = await buildTargets(suite.preset, [suite.target], { FLATRUN_TESTS: picked });
    const program = join(folder, suite.target);
    // A wasm program has no environment from which to learn its shard.
    const shards = suite.nodeFlags ? 1 : availableParallelism();
    const counts = await Promise.all(
      Array.from({ length: shards }, (_, shard) =>
        runShard(program, suite.nodeFlags, shard, shards),
      ),
    );
    if (counts.every((count) => count === 0)) throw new ToolError(`No test matched on ${name}`);
  }
});
