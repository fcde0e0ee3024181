import type { NodeTime, Runner, Shaped } from "../../types.js";
import { amount, type LoadFlags, runningCommand, wholeNumber } from "../flags.js";
import { type InputFlags, readInputs } from "../inputs.js";
import { openModel } from "../open.js";
import { runnerOf } from "../signature.js";
import { report, rounded, section, withProgress } from "../terminal.js";

/** Runs for this share of the time come first, uncounted, while the engine optimises the code. */
const WARM_UP = 0.2;
const PROFILES = 5;
const MAX_RUNS = 1_000_000;

interface Flags extends LoadFlags, InputFlags {
  signature?: string;
  seconds: number;
  runs?: number;
  top: number;
}

interface Report {
  backend: string;
  threads: number;
  loadMs: number;
  firstRunMs: number;
  runs: number;
  runMs: Record<"min" | "p50" | "p90" | "p99" | "max", number>;
  slowestNodes: (NodeTime & { share: number })[];
}

const ascending = (a: number, b: number): number => a - b;

/** By nearest rank. */
const percentile = (sorted: number[], percent: number): number =>
  sorted[Math.max(Math.ceil((sorted.length * percent) / 100) - 1, 0)];

async function timed<T>(work: () => Promise<T>): Promise<[ms: number, result: T]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

/** Sorted times, for `share` of the runs or seconds that the flags ask for. */
function timeRuns(
  title: string,
  run: () => Promise<unknown>,
  flags: Flags,
  share: number,
): Promise<number[]> {
  const runs = share * (flags.runs ?? MAX_RUNS);
  const budgetMs = flags.runs ? Infinity : share * flags.seconds * 1000;
  return withProgress(title, async (advance) => {
    const times = [];
    const start = performance.now();
    for (let done = 0; done < 1; advance(Math.min(done, 1), 1)) {
      times.push((await timed(run))[0]);
      done = Math.max(times.length / runs, (performance.now() - start) / budgetMs);
    }
    return times.sort(ascending);
  });
}

/** Each node's time is its median over several runs. */
async function slowestNodes(
  runner: Runner,
  inputs: Shaped[],
  count: number,
): Promise<Report["slowestNodes"]> {
  const profiles: NodeTime[][] = [];
  while (profiles.length < PROFILES) profiles.push(await runner.profile(inputs));
  const nodes = profiles[0].map((node, i) => {
    const times = profiles.map((profile) => profile[i].ms).sort(ascending);
    return { ...node, ms: percentile(times, 50) };
  });
  const total = nodes.reduce((sum, { ms }) => sum + ms, 0);
  return nodes
    .filter(({ backend }) => backend !== "folded")
    .sort((a, b) => b.ms - a.ms)
    .slice(0, count)
    .map((node) => ({ ...node, share: total && node.ms / total }));
}

function toLines(result: Report): string[] {
  const time = (ms: number): string => `${rounded(ms, 3)} ms`;
  const nodeRows = result.slowestNodes.map(({ node, op, ms, share, kernel, reason }) => [
    `node ${node}`,
    op,
    time(ms),
    `${(100 * share).toFixed(1)}%`,
    kernel === "plain" ? `plain kernel${reason ? `: ${reason}` : ""}` : "",
  ]);
  return [
    ...section(`Start, on ${result.backend} with ${result.threads} thread(s)`, [
      ["load", time(result.loadMs)],
      ["first run", time(result.firstRunMs)],
    ]),
    ...section(
      `${result.runs} runs`,
      Object.entries(result.runMs).map(([name, ms]) => [name, time(ms)]),
    ),
    ...section("Slowest nodes", nodeRows),
  ];
}

async function benchModel(path: string, args: string[], flags: Flags): Promise<void> {
  const [loadMs, loaded] = await timed(() => openModel(path, flags));
  using model = loaded;
  const runner = runnerOf(model, flags.signature);
  const { inputs } = await readInputs(args, runner, flags);
  const run = (): Promise<unknown> => runner.run(inputs);
  const [firstRunMs] = await timed(run);
  await timeRuns("Warming up", run, flags, WARM_UP);
  const times = await timeRuns("Timing", run, flags, 1);
  const [min, p50, p90, p99, max] = [0, 50, 90, 99, 100].map((percent) =>
    percentile(times, percent),
  );
  const result: Report = {
    backend: model.backend,
    threads: model.threads,
    loadMs,
    firstRunMs,
    runs: times.length,
    runMs: { min, p50, p90, p99, max },
    slowestNodes: await slowestNodes(runner, inputs, flags.top),
  };
  report(result, flags, toLines);
}

export const benchCommand = runningCommand("bench", "time a model's load, its runs and its nodes")
  .option("--signature <key>", "time a signature, and not the first subgraph")
  .option("--seconds <n>", "how long to time runs", amount, 3)
  .option("--runs <n>", "time this many runs instead", wholeNumber(1, MAX_RUNS))
  .option("--top <n>", "how many nodes to print", wholeNumber(0), 10)
  .action(benchModel);
