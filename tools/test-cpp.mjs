// npm run test:cpp [-- --on native,simd,relaxed,tsan,arm64] [--filter PATTERN] [--each-target] [FILE_OR_FOLDER...]
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { buildTargets } from "./lib/cmake.mjs";
import { main, ROOT, ToolError, userPath } from "./lib/process.mjs";
import { runProgram, SEEDS, variantsNamed } from "./lib/programs.mjs";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    on: { type: "string", default: "native" },
    filter: { type: "string", default: "*" },
    "each-target": { type: "boolean", default: false },
  },
});

/**
 * Runs a share of a program's tests, and returns how many that was.
 * @param {import("./lib/programs.mjs").Variant} variant
 * @param {string} program
 * @param {NodeJS.ProcessEnv} env
 */
async function runShard(variant, program, env) {
  const report = `${program}.${env.GTEST_SHARD_INDEX}.json`;
  const args = [
    "--gtest_brief=1",
    `--gtest_filter=${flags.filter}`,
    `--gtest_output=json:${report}`,
  ];
  await runProgram(variant, program, args, env);
  return Number(JSON.parse(readFileSync(report, "utf8")).tests);
}

/** The environment in which the tests save their models, in place of those of the last run. */
function savingSeeds() {
  rmSync(SEEDS, { recursive: true, force: true });
  mkdirSync(SEEDS, { recursive: true });
  return { FLATRUN_SEEDS: SEEDS };
}

await main(async () => {
  const paths = positionals.map(userPath);
  const missing = paths.find((path) => !existsSync(path));
  if (missing) throw new ToolError(`There is no test file or folder ${missing}`);
  const picked = paths.map((path) => relative(ROOT, path)).join(";") || "tests";
  const runsAll = picked === "tests" && flags.filter === "*";

  for (const variant of variantsNamed(flags.on)) {
    console.error(`Building and running the C++ tests: ${variant.name}`);
    const target = `tests_${variant.runtime}`;
    const folder = await buildTargets(variant.preset, [target], { FLATRUN_TESTS: picked });
    const seeding = runsAll && variant.name === "native" ? savingSeeds() : {};
    // A wasm program has no environment from which to learn its shard.
    const shards = variant.nodeFlags ? 1 : availableParallelism();
    const counts = await Promise.all(
      Array.from({ length: shards }, (_, shard) =>
        runShard(variant, join(folder, target), {
          ...seeding,
          ...(flags["each-target"] && { FLATRUN_EACH_TARGET: "1" }),
          GTEST_TOTAL_SHARDS: `${shards}`,
          GTEST_SHARD_INDEX: `${shard}`,
        }),
      ),
    );
    if (counts.every((count) => count === 0)) {
      throw new ToolError(`No test matched on ${variant.name}`);
    }
  }
});
