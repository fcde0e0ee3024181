// npm run test:cpp [-- --on native,simd,relaxed,tsan] [--filter PATTERN] [FILE_OR_FOLDER...]
import { existsSync, readFileSync } from "node:fs";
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
    const report = `${program}.json`;
    const args = [
      "--gtest_brief=1",
      `--gtest_filter=${flags.filter}`,
      `--gtest_output=json:${report}`,
    ];
    if (suite.nodeFlags) {
      await run(process.execPath, [...suite.nodeFlags, `${program}.cjs`, ...args]);
    } else {
      await run(program, args, { env: { ...SANITIZER_OPTIONS, ...process.env } });
    }
    if (JSON.parse(readFileSync(report, "utf8")).tests === 0) {
      throw new ToolError(`No test matched on ${name}`);
    }
  }
});
