import { compare } from "../../index.js";
import { departs, deviationOf, firstNodeOf } from "../../tensors/deviation.js";
import type { Comparison, Model, Shaped, Tensor, TensorInfo, Tolerance } from "../../types.js";
import { EXIT } from "../exit.js";
import { amount, BACKENDS, choice, type LoadFlags, runningCommand } from "../flags.js";
import { type InputFlags, readInputs } from "../inputs.js";
import { loadOptionsOf, openModel } from "../open.js";
import { findResults, readResult } from "../saved.js";
import { report, rounded, section, withProgress } from "../terminal.js";

interface Flags extends LoadFlags, InputFlags, Tolerance {
  against: LoadFlags["backend"];
  expected?: string[];
}

interface Report extends Comparison {
  agrees: boolean;
}

interface Pair {
  info: TensorInfo;
  expected: Tensor;
  actual: Tensor;
}

async function compareBackends(path: string, inputs: Shaped[], flags: Flags): Promise<Report> {
  const options = loadOptionsOf(flags);
  // Each side is loaded as it is, and then keeping every node's results.
  const comparison = await withProgress("Comparing", (advance) => {
    let loads = 0;
    const onProgress = (loaded: number, total?: number): void => {
      if (loaded === total) advance(Math.min(loads++, 3), 4);
    };
    const [a, b] = [flags.backend, flags.against].map((backend) => ({
      ...options,
      backend,
      onProgress,
    }));
    return compare(path, inputs, a, b, flags);
  });
  return { agrees: !comparison.firstDeparture, ...comparison };
}

/** Runs the model, and pairs each result that has a file with that file's tensor. */
async function pairWithSaved(model: Model, inputs: Shaped[], flags: Flags): Promise<Pair[]> {
  const files = await findResults(flags.expected!, model.outputs);
  const tensors = await model.run(inputs);
  const pairs = [];
  for (const [i, info] of model.outputs.entries()) {
    const [file, actual] = [files[i], tensors[i]];
    if (file)
      pairs.push({ info, actual, expected: await readResult(file, actual, info, flags.values) });
  }
  return pairs;
}

async function compareWithSaved(
  path: string,
  model: Model,
  inputs: Shaped[],
  flags: Flags,
): Promise<Report> {
  const departed = (pairs: Pair[]): number[] =>
    pairs.flatMap(({ info, expected, actual }) =>
      departs(expected, actual, info, flags) ? info.index : [],
    );
  const pairs = await pairWithSaved(model, inputs, flags);
  const outputs = pairs.map(({ info, expected, actual }) => {
    const { maxAbs, maxRel } = deviationOf(expected, actual);
    return { name: info.name, maxAbs, maxRel };
  });

  using traced = await openModel(path, flags, { intermediates: true });
  const indices = new Set([
    ...departed(pairs),
    ...departed(await pairWithSaved(traced, inputs, flags)),
  ]);
  return { agrees: indices.size === 0, outputs, firstDeparture: firstNodeOf(traced, indices) };
}

function toLines({ agrees, outputs, firstDeparture: first }: Report): string[] {
  const rows = outputs.map(({ name, maxAbs, maxRel }) => [
    name,
    `absolute ${rounded(maxAbs, 3)}`,
    `relative ${rounded(maxRel, 3)}`,
  ]);
  const place = first ? `, first at node ${first.node} (${first.op})` : "";
  return [
    ...section("Largest differences", rows),
    agrees ? "Nothing departs by more than the tolerance" : `They depart${place}`,
  ];
}

async function compareModel(path: string, args: string[], flags: Flags): Promise<void> {
  using model = await openModel(path, flags);
  const { inputs } = await readInputs(args, model, flags);
  const result = flags.expected
    ? await compareWithSaved(path, model, inputs, flags)
    : await compareBackends(path, inputs, flags);
  report(result, flags, toLines);
  if (!result.agrees) process.exitCode = EXIT.departs;
}

export const compareCommand = runningCommand(
  "compare",
  "compare two backends, or one with saved outputs",
)
  .addOption(
    choice("--against <backend>", "the other backend", BACKENDS)
      .default("reference")
      .conflicts("expected"),
  )
  .option("--expected <paths...>", "a file for each output, or a folder as run --output writes it")
  .option("--absolute <n>", "floats may differ by this (default: 1e-5)", amount)
  .option("--relative <n>", "and by this share of the tensor's largest (default: 1e-3)", amount)
  .option("--steps <n>", "quantised values may differ by this (default: 3)", amount)
  .action(compareModel);
