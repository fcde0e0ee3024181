// npm run bench:native -- [--threads N] [--rounds N] MODEL...: on the addon, times run beside runSync
// for a .tflite file, and flatrun/text beside PyPI's litert-lm for a .litertlm bundle.
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { load } from "flatrun";
import { loadLanguageModel } from "flatrun/text";
import { main, ToolError, userPath } from "../../tools/lib/process.mjs";
import { countOf } from "../flags.mjs";
import { sampleInput } from "../inputs.mjs";
import { runPython } from "../python.mjs";
import { median } from "../statistics.mjs";

const ROUND_MS = 200;
const PROMPT_TOKENS = 48;
const TIMED_TOKENS = 32;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { threads: { type: "string", default: "1" }, rounds: { type: "string", default: "3" } },
});

/** @param {() => unknown} call It is awaited only if it gives a promise. */
async function medianMs(call) {
  const times = [];
  for (const end = performance.now() + ROUND_MS; performance.now() < end;) {
    const start = performance.now();
    const result = call();
    if (result instanceof Promise) await result;
    times.push(performance.now() - start);
  }
  return median(times);
}

/**
 * @param {string} path
 * @param {{ threads: number, rounds: number }} counts
 */
async function timeCalls(path, { threads, rounds }) {
  const model = await load(path, { backend: "native", threads });
  const inputs = model.inputs.map(sampleInput);
  let [syncMs, asyncMs] = [Infinity, Infinity];
  for (let round = 0; round < rounds; round++) {
    syncMs = Math.min(syncMs, await medianMs(() => model.runSync(inputs)));
    asyncMs = Math.min(asyncMs, await medianMs(() => model.run(inputs)));
  }
  model.dispose();
  console.log(`  runSync ${syncMs.toFixed(3)} ms, run ${asyncMs.toFixed(3)} ms`);
}

/**
 * @param {string} path
 * @param {{ threads: number, rounds: number }} counts
 */
async function timeTokens(path, { threads, rounds }) {
  const model = await loadLanguageModel(path, { backend: "native", threads });
  let [firstMs, speed] = [Infinity, 0];
  for (let round = 0; round < rounds; round++) {
    // Each starts differently, so that none finds the last one in the cache.
    const counting = `${String.fromCharCode(65 + round)}${" 1, 2, 3, 4,".repeat(PROMPT_TOKENS)}`;
    const prompt = model.encode(counting).subarray(0, PROMPT_TOKENS);
    const tokens = model.generate(prompt, { temperature: 0, maxTokens: TIMED_TOKENS + 1 });
    const iterator = tokens[Symbol.asyncIterator]();
    const times = [performance.now()];
    while (!(await iterator.next()).done) times.push(performance.now());
    if (times.length < TIMED_TOKENS / 2) throw new ToolError("It stopped too soon to be timed");
    firstMs = Math.min(firstMs, times[1] - times[0]);
    speed = Math.max(speed, (1000 * (times.length - 2)) / (times[times.length - 1] - times[1]));
  }
  model.dispose();
  console.log(
    `  flatrun: first token ${firstMs.toFixed(0)} ms, ${speed.toFixed(1)} tokens a second`,
  );
  const args = [path, threads, PROMPT_TOKENS, TIMED_TOKENS, rounds].map(String);
  await runPython("bench/native/litert_lm_speed.py", args, "bench/native/requirements.txt");
}

await main(async () => {
  if (positionals.length === 0) throw new ToolError("Name a .tflite file or a .litertlm bundle");
  const counts = { threads: countOf(flags, "threads"), rounds: countOf(flags, "rounds") };
  for (const path of positionals.map(userPath)) {
    console.log(basename(path));
    await (path.endsWith(".litertlm") ? timeTokens : timeCalls)(path, counts);
  }
});
