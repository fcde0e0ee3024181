import { abortable } from "./abort.js";
import { attemptLoad } from "./attempt.js";
import { invalidInput, readArgument } from "./errors.js";
import { load } from "./load.js";
import { checkAmount, checkLoadOptions } from "./options.js";
import { namedLike } from "./source.js";
import { departs, deviationOf, firstNodeOf } from "./tensors/deviation.js";
import { readFiles, sourcesOf } from "./transfer.js";
import type { Comparison, Input, LoadOptions, Model, Source, Tensor, Tolerance } from "./types.js";

interface Run extends Pick<Model, "outputs" | "placement"> {
  tensors: Tensor[];
}

function checkTolerance(tolerance: Tolerance | undefined): Tolerance {
  return readArgument("the tolerance", () => ({
    absolute: checkAmount("tolerance.absolute", tolerance?.absolute),
    relative: checkAmount("tolerance.relative", tolerance?.relative),
    steps: checkAmount("tolerance.steps", tolerance?.steps),
  }));
}

/** The indices of the tensors that depart between two runs. */
function departures(a: Run, b: Run, tolerance: Tolerance): Set<number> {
  const departed = a.outputs.filter((info, i) =>
    departs(a.tensors[i], b.tensors[i], info, tolerance),
  );
  return new Set(departed.map(({ index }) => index));
}

/** A source that can be loaded again and again, under the name that messages give the original. */
function readWhole(source: Source, options: LoadOptions): Promise<Source> {
  return attemptLoad(source, options.signal, async (signal) => {
    const reading = readFiles([["", source]], {
      signal,
      cache: options.cache,
      maxBytes: options.maxMemoryBytes,
    });
    const [[, bytes]] = await abortable(reading, signal);
    return namedLike(source, bytes);
  });
}

/**
 * Runs a model under two sets of options, and says how far the outputs are apart and at which node
 * the results first depart.
 */
export async function compare(
  source: Source,
  inputs: readonly Input[],
  a: LoadOptions,
  b: LoadOptions,
  tolerance?: Tolerance,
): Promise<Comparison> {
  if (!readArgument("the inputs", () => Array.isArray(inputs))) {
    throw invalidInput("compare takes the inputs as an Array");
  }
  [a, b] = [a, b].map(checkLoadOptions);
  const limits = checkTolerance(tolerance);
  const files = new Map<Source, Source>();
  async function run(options: LoadOptions, feeds: readonly Input[]): Promise<Run> {
    const named: [string, Source][] = [];
    for (const [name, file] of sourcesOf(source, options)) {
      if (!files.has(file)) files.set(file, await readWhole(file, options));
      named.push([name, files.get(file)!]);
    }
    const externalWeights = Object.fromEntries(named.slice(1));
    const model = await load(named[0][1], { ...options, externalWeights });
    try {
      const tensors = await model.run(feeds, { signal: options.signal });
      return { tensors, outputs: model.outputs, placement: model.placement };
    } finally {
      model.dispose();
    }
  }

  const first = await run({ ...a, intermediates: false }, inputs);
  const second = await run({ ...b, intermediates: false }, inputs);
  const outputs = first.outputs.map(({ name }, i) => {
    const { maxAbs, maxRel } = deviationOf(first.tensors[i], second.tensors[i]);
    return { name, maxAbs, maxRel };
  });

  const kept = await run({ ...a, intermediates: true }, inputs);
  let departed = departures(kept, await run({ ...b, intermediates: true }, inputs), limits);
  if (departed.size > 0) {
    // Rounding grows from node to node, so each is tried again on the first side's values.
    const feeds = [...inputs, ...kept.tensors.slice(outputs.length)];
    departed = departures(kept, await run({ ...b, intermediates: "isolated" }, feeds), limits);
  } else {
    // An error that only fused nodes make is laid on the node that writes the output.
    departed = departures(first, second, limits);
  }
  const firstDeparture = firstNodeOf(kept, departed);
  return firstDeparture ? { outputs, firstDeparture } : { outputs };
}
