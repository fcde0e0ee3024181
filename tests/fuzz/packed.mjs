// npm run fuzz:packed [-- --target packed|text --runs N --seed TEXT]: fuzzes the readers that are
// written in TypeScript, guided by V8's coverage.
// Jazzer.js would bring libFuzzer, but its binary needs a newer glibc than Debian 12 has.
import { writeFileSync } from "node:fs";
import { Session } from "node:inspector/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { setFlagsFromString } from "node:v8";
import { build } from "esbuild";
import seedrandom from "seedrandom";
import { ROOT } from "../../tools/lib/process.mjs";
import { concat, zip } from "../js/support/zips.mjs";
import { SEEDS } from "./packed-seeds.mjs";

const FOLDER = join(ROOT, "build/fuzz-packed");
const MAX_LENGTH = 8192;
const SLOWEST_CPU_MS = 2000;
const EDGE_VALUES = [0, 1, 4, 8, 0x7f, 0xff, 0xffff, 2 ** 20, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1];

const { values: flags } = parseArgs({
  options: {
    target: { type: "string", default: "packed" },
    runs: { type: "string", default: "100000" },
    seed: { type: "string", default: "1" },
  },
});
const random = seedrandom(flags.seed);
const below = (end) => Math.floor(random() * end);
const choose = (items) => items[below(items.length)];

/** Writes over one to four bytes, wherever they fall: a zip's fields are not aligned. */
function overwritten(file, at, change) {
  const copy = Buffer.from(concat(file, [0, 0, 0, 0]));
  const width = choose([1, 2, 4]);
  copy.writeUIntLE((change(copy.readUIntLE(at, width)) >>> 0) % 256 ** width, at, width);
  return copy.subarray(0, file.length);
}

function mutated(file, other) {
  const [at, from] = [below(file.length), below(other.length)];
  const mutant = choose([
    () => overwritten(file, at, () => choose(EDGE_VALUES)),
    () => overwritten(file, at, () => below(file.length)),
    () => overwritten(file, at, (value) => value + below(33) - 16),
    () => overwritten(file, at, (value) => value ^ (1 << below(32))),
    () => concat(file.subarray(0, at), file.subarray(at + below(8) ** 3)),
    () => concat(file.subarray(0, at), other.subarray(from, from + below(99)), file.subarray(at)),
    () => concat(file.subarray(0, at), other.subarray(from)),
    () => zip({ "inner.task": file }, choose([0, 1])),
  ])().subarray(0, MAX_LENGTH);
  return random() < 0.5 ? mutated(mutant, other) : mutant;
}

/** Gives a function that lists the blocks run since its last call, each with a rough count. */
async function watchCoverage(url) {
  // An inlined call is not counted, and V8 inlines when it finds the time: no seed would repeat.
  setFlagsFromString("--no-turbo-inlining --no-maglev-inlining");
  const session = new Session();
  session.connect();
  await session.post("Profiler.enable");
  await session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  return async () => {
    const { result } = await session.post("Profiler.takePreciseCoverage");
    const { functions } = result.find((script) => script.url === url);
    return functions.flatMap(({ ranges }) =>
      ranges.map(({ startOffset, count }) => `${startOffset} ${Math.clz32(count)}`),
    );
  };
}

const target = join(FOLDER, `${flags.target}.cjs`);
const entryPoints = [join(ROOT, `tests/fuzz/${flags.target}-target.mjs`)];
const alias = { "#platform": join(ROOT, "js/platform/node.ts") };
const define = { IS_NODE: "true" };
await build({ entryPoints, outfile: target, bundle: true, platform: "node", alias, define });
const takeCoverage = await watchCoverage(pathToFileURL(target).href);
const { fuzz } = await import(pathToFileURL(target));

async function examine(input) {
  const start = process.cpuUsage();
  try {
    await fuzz(input);
    if (process.cpuUsage(start).user > SLOWEST_CPU_MS * 1000) throw new Error("It was slow");
  } catch (cause) {
    const path = join(FOLDER, "finding");
    writeFileSync(path, input);
    throw new Error(`The input in ${path} is a finding`, { cause });
  }
}

const [corpus, features] = [SEEDS[flags.target](), new Set()];
const seedCount = corpus.length;
const runs = Number(flags.runs);
for (let run = 1; run <= runs; run++) {
  const input = run <= seedCount ? corpus[run - 1] : mutated(choose(corpus), choose(corpus));
  await examine(input);
  const known = features.size;
  for (const feature of await takeCoverage()) features.add(feature);
  if (features.size > known && run > seedCount) corpus.push(input);
  if (run % 5000 === 0 || run === runs) {
    const seconds = Math.round(process.cpuUsage().user / 1e6);
    const added = corpus.length - seedCount;
    console.log(`${run} runs, no finding; ${added} inputs added coverage; ${seconds} s of CPU`);
  }
}
