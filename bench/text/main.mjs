// npm run bench:text -- [--set smollm2|billion] [--threads N] [--prompt N] [--rounds N]
//                       [--fidelity] [MODEL.litertlm...]
import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { main, ToolError, userPath } from "../../tools/lib/process.mjs";
import { countOf } from "../flags.mjs";
import { exported, runPython } from "../python.mjs";
import { call, withPages } from "./pages.mjs";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    set: { type: "string", default: "smollm2" },
    threads: { type: "string", default: "1" },
    prompt: { type: "string", default: "48" },
    rounds: { type: "string", default: "3" },
    fidelity: { type: "boolean", default: false },
  },
});

const EXPORTER = ["export.py", "smollm2.py", "write_gguf.py"].map((name) => `bench/text/${name}`);
/** An engine takes part if a file with its extension lies beside the bundle. */
const EXTENSIONS = { flatrun: ".litertlm", "LiteRT.js": ".tflite", wllama: ".gguf" };

/**
 * The engines take turns, so that a busy moment costs all alike, and each keeps its best round.
 * @param {() => Promise<import("playwright-core").Page>} newPage
 * @param {string} stem The bundle's path, without its extension.
 * @param {string} url The same, as it is served.
 */
async function race(newPage, stem, url) {
  const entrants = [];
  for (const engine of /** @type {(keyof typeof EXTENSIONS)[]} */ (Object.keys(EXTENSIONS))) {
    if (!existsSync(stem + EXTENSIONS[engine])) continue;
    const page = await newPage();
    const threads = countOf(flags, "threads");
    const loadMs = await call(page, "start", engine, url + EXTENSIONS[engine], threads);
    entrants.push({ engine, page, loadMs, firstMs: Infinity, tokensPerSecond: 0 });
  }
  const ours = entrants[0].page;
  for (let round = 0; round < countOf(flags, "rounds"); round++) {
    const prompt = await call(ours, "promptFor", countOf(flags, "prompt"), round);
    for (const entrant of entrants) {
      const { firstMs, tokensPerSecond } = await call(entrant.page, "timeRound", prompt);
      entrant.firstMs = Math.min(entrant.firstMs, firstMs);
      entrant.tokensPerSecond = Math.max(entrant.tokensPerSecond, tokensPerSecond);
    }
  }
  const heap = Number(await call(ours, "heap"));
  await Promise.all(entrants.map(({ page }) => page.close()));

  const ratio = (heap / statSync(stem + EXTENSIONS.flatrun).size).toFixed(2);
  console.log(
    `\n${basename(stem)}: flatrun's heap is ${Math.round(heap / 1e6)} MB, ${ratio} times the file`,
  );
  console.table(
    entrants.map(({ engine, loadMs, firstMs, tokensPerSecond }) => ({
      engine,
      "load, ms": Math.round(loadMs),
      "first token, ms": Math.round(firstMs),
      "tokens a second": Number(tokensPerSecond.toPrecision(3)),
    })),
  );
}

await main(async () => {
  const missing = positionals.find((it) => !it.endsWith(".litertlm") || !existsSync(userPath(it)));
  if (missing) throw new ToolError(`There is no .litertlm bundle at ${missing}`);
  const files =
    positionals.length > 0
      ? positionals.map(userPath)
      : await exported(`text-models-${flags.set}`, EXPORTER, [flags.set]);
  const stems = files.flatMap((file) => /^(.*)\.litertlm$/.exec(file)?.[1] ?? []);
  if (flags.fidelity) {
    const graphs = stems.map((stem) => `${stem}.tflite`);
    return runPython("bench/text/fidelity.py", graphs);
  }

  await withPages(stems, async ({ newPage, version, urls }) => {
    console.log(`Chromium ${version}, threads: ${flags.threads}, prompt: ${flags.prompt} tokens`);
    for (const [i, stem] of stems.entries()) await race(newPage, stem, urls[i]);
  });
});
