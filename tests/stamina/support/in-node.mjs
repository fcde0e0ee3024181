// Plays a scenario in a process of its own, and prints its result.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as flatrun from "flatrun";
import seedrandom from "seedrandom";

const [folder, file, name, options] = process.argv.slice(2);

let workers = 0;
process.on("worker", (worker) => {
  workers++;
  worker.on("exit", () => workers--);
});

async function measure() {
  const uncollected = process.memoryUsage.rss();
  for (let i = 0; i < 3; i++) {
    await sleep(100);
    globalThis.gc();
  }
  const { rss, heapUsed } = process.memoryUsage();
  return { workers, script: heapUsed, resident: rss, uncollected };
}

const scenarios = await import(`../scenarios/${file}.mjs`);
const read = (model) => readFile(join(folder, model));
const { onAddon, ...rest } = JSON.parse(options);
const load = (source, given) => flatrun.load(source, { ...given, backend: "native" });
const host = { flatrun: onAddon ? { ...flatrun, load } : flatrun, seedrandom, read, measure };
console.log(JSON.stringify(await scenarios[name](host, rest)));
