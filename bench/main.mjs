// npm run bench [-- --webgpu] [--threads N] [--rounds N] [--json FILE] [MODEL.tflite...]
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { main, ROOT, ToolError, userPath } from "../tools/lib/process.mjs";
import { countOf } from "./flags.mjs";
import { race, scaling } from "./measure.mjs";
import { printReport } from "./report.mjs";
import { withSession } from "./session.mjs";
import { geometricMean } from "./statistics.mjs";

const DEFAULT_MODELS = [
  "face_detection/face_detection_short_range",
  "face_detection/face_detection_full_range",
  "hands/hand_landmark_lite",
  "hands/hand_landmark_full",
  "pose/pose_landmark_lite",
  "pose/pose_landmark_full",
  "selfie_segmentation/selfie_segmentation",
].map((name) => join(ROOT, `node_modules/@mediapipe/${name}.tflite`));

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    webgpu: { type: "boolean", default: false },
    threads: { type: "string", default: "1" },
    rounds: { type: "string", default: "5" },
    json: { type: "string", default: join(ROOT, "build/bench/results.json") },
  },
});

await main(async () => {
  const options = {
    threads: countOf(flags, "threads"),
    rounds: countOf(flags, "rounds"),
    webgpu: flags.webgpu,
  };
  const paths = positionals.length > 0 ? positionals.map(userPath) : DEFAULT_MODELS;
  const missing = paths.find((path) => !existsSync(path));
  if (missing) throw new ToolError(`There is no model at ${missing}`);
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
      chains: await scaling(session),
    };
  });

  printReport(results);
  await writeFile(userPath(flags.json), JSON.stringify(results, null, 2));
  console.log(`\nSaved in ${flags.json}`);
  if (results.models.some(({ flatrun }) => flatrun.error)) {
    throw new ToolError("Not every model ran");
  }
});
