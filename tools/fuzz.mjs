// npm run fuzz -- graphs|reader [--minutes N] [--narrow]
// npm run fuzz -- replay [--on native,simd,relaxed] [--mutants N] [FILE_OR_FOLDER...]
// npm run fuzz -- coverage
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { buildTargets } from "./lib/cmake.mjs";
import { main, ROOT, run, ToolError, userPath } from "./lib/process.mjs";
import { runProgram, SEEDS, VARIANTS, variantsNamed } from "./lib/programs.mjs";
import { findToolchain } from "./setup/toolchain.mjs";

const KEPT = join(ROOT, "build/fuzzing");
const FINDINGS = join(KEPT, "findings");
const TARGETS = ["graphs", "reader"];

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    minutes: { type: "string", default: "10" },
    narrow: { type: "boolean", default: false },
    on: { type: "string", default: "native" },
    mutants: { type: "string", default: "0" },
  },
});
const [command = "", ...paths] = positionals;

async function findSeeds() {
  if (!existsSync(SEEDS)) await run("npm", ["run", "--silent", "test:cpp"]);
  return SEEDS;
}

/**
 * Runs libFuzzer until its time is up or it has a finding. What it learns is kept for the next run.
 * @param {string} target
 */
async function search(target) {
  const seeds = await findSeeds();
  const corpus = join(KEPT, target);
  await mkdir(corpus, { recursive: true });
  const tree = await buildTargets(flags.narrow ? "fuzz32" : "fuzz", [`fuzz_${target}`]);
  await runProgram(VARIANTS.native, join(tree, `fuzz_${target}`), [
    `-max_total_time=${Number(flags.minutes) * 60}`,
    `-artifact_prefix=${FINDINGS}/`,
    "-max_len=49152",
    "-timeout=30",
    "-entropic_scale_per_exec_time=1",
    "-print_final_stats=1",
    corpus,
    seeds,
  ]);
}

async function replay() {
  const files = paths.length > 0 ? paths.map(userPath) : [await findSeeds()];
  const finding = join(FINDINGS, "replay.tflite");
  for (const variant of variantsNamed(flags.on)) {
    const target = `replay_${variant.runtime}`;
    const program = join(await buildTargets(variant.preset, [target]), target);
    await runProgram(variant, program, [flags.mutants, finding, ...files]).catch(() => {
      throw new ToolError(`${target} failed on ${finding}`);
    });
  }
}

/** Prints how much of core and the kernels the models that the searches have kept reach. */
async function coverage() {
  const corpora = TARGETS.map((target) => join(KEPT, target)).filter(existsSync);
  const tree = await buildTargets("coverage", ["replay_native"]);
  const program = join(tree, "replay_native");
  const counts = join(tree, "counts.profraw");
  const merged = join(tree, "counts.profdata");
  const { env, nativeVariables } = await findToolchain();
  // The counts' format changes with LLVM's version, so the compiler's own tools have to read them.
  const compiler = nativeVariables.CMAKE_CXX_COMPILER;
  const tool = (/** @type {string} */ name) => (compiler ? join(dirname(compiler), name) : name);
  await run(program, ["0", join(FINDINGS, "replay.tflite"), await findSeeds(), ...corpora], {
    env: { ...env, LLVM_PROFILE_FILE: counts },
  });
  await run(tool("llvm-profdata"), ["merge", counts, "-o", merged], { env });
  for (const folder of ["core", "kernels"]) {
    await run(tool("llvm-cov"), ["report", program, `-instr-profile=${merged}`, folder], { env });
  }
}

await main(async () => {
  await mkdir(FINDINGS, { recursive: true });
  if (TARGETS.includes(command)) return search(command);
  if (command === "replay") return replay();
  if (command === "coverage") return coverage();
  throw new ToolError(`Name one of ${TARGETS.join(", ")}, replay and coverage`);
});
