// npm run mutate -- FOLDER... [--count N] [--seed TEXT] [--save FOLDER]: damages the models in
// folders, and checks that each ends in a result or a refusal and harms no model beside it.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import seedrandom from "seedrandom";
import { main, ROOT, ToolError, userPath } from "../lib/process.mjs";
import { choose, mutate, readOriginal } from "./damage.mjs";
import { Watchdog } from "./watchdog.mjs";

/** @param {string} folder */
async function modelsUnder(folder) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(tflite|task)$/.test(name))
    .sort()
    .map((name) => join(folder, name));
  if (paths.length === 0) throw new ToolError(`${folder} has no .tflite or .task file`);
  const models = [];
  for (const path of paths) models.push({ path, ...(await readOriginal(path)) });
  return models;
}

await main(async () => {
  const { values: flags, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      count: { type: "string", default: "1000" },
      seed: { type: "string", default: "1" },
      save: { type: "string", default: join(ROOT, "build/mutants") },
    },
  });
  const count = Number(flags.count);
  if (positionals.length === 0 || !(count >= 1)) {
    throw new ToolError(
      "Usage: npm run mutate -- FOLDER... [--count N] [--seed TEXT] [--save FOLDER]",
    );
  }
  const folders = await Promise.all(positionals.map(userPath).map(modelsUnder));
  const watchdog = new Watchdog();
  const used = new Set();
  /** @type {Record<string, number>} */
  const outcomes = {};
  let faults = 0;

  for (let i = 0; i < count; i++) {
    const random = seedrandom(`${flags.seed} ${i}`);
    // Folders take turns, so that many small models do not crowd out a few real ones.
    const original = choose(random, folders[i % folders.length]);
    used.add(original);
    const bytes = mutate(random, original);
    const backend = random() < 0.75 ? "cpu" : "reference";
    const options = { entry: choose(random, original.entries), threads: choose(random, [1, 2]) };
    const { outcome, fault } = await watchdog.judge({ bytes, backend, ...options });
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    if (!fault) continue;
    faults++;
    const saved = join(userPath(flags.save), `${flags.seed}-${i}-${basename(original.path)}`);
    mkdirSync(userPath(flags.save), { recursive: true });
    writeFileSync(saved, bytes);
    console.log(`${saved} ${JSON.stringify({ backend, ...options, outcome, fault })}`);
  }
  await watchdog.stop();
  for (const outcome of Object.keys(outcomes).sort())
    console.log(`${outcomes[outcome]}\t${outcome}`);
  console.log(`${count} mutants of ${used.size} models, ${faults} faults`);
  if (faults > 0) throw new ToolError("Some mutants were neither run nor refused safely");
});
