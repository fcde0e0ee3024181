// npm run bench -- [--set NAME] [--webgpu] [--threads N] [--rounds N] [--starts N]
//                  [--no-simd128] [--json FILE] [MODEL.tflite...]
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { main, ROOT, ToolError, userPath } from "../tools/lib/process.mjs";
import { countOf } from "./flags.mjs";
import { lstmSteps, race, scaling } from "./measure.mjs";
import { printReport } from "./report.mjs";
import { withSession } from "./session.mjs";
import { modelsOfSet } from "./sets.mjs";
import { geometricMean } from "./statistics.mjs";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    set: { type: "string" },
    webgpu: { type: "boolean", default: false },
    "no-simd128": { type: "boolean", default: false },
    threads: { type: "string", default: "1" },
    rounds: { type: "string", default: "5" },
    starts: { type: "string", default: "3" },
    json: { type: "string", default: join(ROOT, "build/bench/results.json") },
  },
});

await main(async () => {
  const options = {
    threads: countOf(flags, "threads"),
    rounds: countOf(flags, "rounds"),
    starts: countOf(flags, "starts"),
    webgpu: flags.webgpu,
    // The binary makes no difference to the GPU.
    withSimd128: !flags["no-simd128"] && !flags.webgpu,
  };
  const given = positionals.map(userPath);
  const missing = given.find((path) => !existsSync(path));
  if (missing) throw new ToolError(`There is no model at ${missing}`);
  const set = flags.set ?? (given.length > 0 ? undefined : "mediapipe");
  const paths = set === undefined ? given : [...(await modelsOfSet(set)), ...given];
  const manifest = await readFile(join(ROOT, "node_modules/@litertjs/core/package.json"), "utf8");

  /** @type {import("./measure.mjs").Results} */
  const results = await withSession(paths, flags.webgpu, async (session) => {
    const models = [];
    for (const model of session.models) {
      console.error("Timing %j", model.name);
      models.push(await race(session, model, options));
    }
    return {
      machine: {
        cpu: cpus()[0].model.trim(),
        cores: availableParallelism(),
        chromium: session.version,
        adapter: session.adapter,
        litert: JSON.parse(manifest).version,
      },
      threads: options.threads,
      models,
      speedup: geometricMean(models.map(({ speedup }) => speedup)),
      simd128Speedup: geometricMean(models.map(({ simd128Speedup }) => simd128Speedup)),
      firstResultSpeedup: geometricMean(models.map((model) => model.firstResultSpeedup)),
      chains: await scaling(session),
      lstm: await lstmSteps(session, options.rounds),
    };
  });

  printReport(results);
  await writeFile(userPath(flags.json), JSON.stringify(results, null, 2));
  console.log(`\nSaved in ${flags.json}`);
  if (results.models.some(({ flatrun }) => flatrun.error)) {
    throw new ToolError("Not every model ran");
  }
});
