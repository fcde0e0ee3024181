import { abortable } from "./abort.js";
import { attemptLoad } from "./attempt.js";
import { invalidInput, kindOf } from "./errors.js";
import { load } from "./load.js";
import { deviationOf } from "./tensors/deviation.js";
import { readFiles, sourcesOf } from "./transfer.js";
import type { Comparison, Input, LoadOptions, Model, Source, Tensor, Tolerance } from "./types.js";

interface Run extends Pick<Model, "outputs" | "placement"> {
  tensors: Tensor[];
}

function checkTolerance(given: Tolerance | undefined): Required<Tolerance> {
  const { absolute = 1e-5, relative = 1e-3, steps = 3 } = given ?? {};
  const tolerance = { absolute, relative, steps };
  for (const [name, value] of Object.entries(tolerance)) {
    if (typeof value !== "number" || !(value >= 0)) {
      throw invalidInput(`tolerance.${name} must be a number, 0 or more`);
    }
  }
  return tolerance;
}

/** The indices of the tensors that depart between two runs. */
function departures(a: Run, b: Run, tolerance: Required<Tolerance>): Set<number> {
  const departed = a.outputs.filter(({ dtype, quantization }, i) => {
    const { maxAbs, largest } = deviationOf(a.tensors[i], b.tensors[i]);
    return /float|complex/.test(dtype)
      ? maxAbs > tolerance.absolute + tolerance.relative * largest
      : maxAbs > (quantization ? tolerance.steps : 0);
  });
  return new Set(departed.map(({ index }) => index));
}

/** A source that can be loaded again and again, under the name that messages give the original. */
function readWhole(source: Source, options: LoadOptions): Promise<Source> {
  return attemptLoad(source, options.signal, async (signal) => {
    const reading = readFiles([["", source]], { signal, maxBytes: options.maxMemoryBytes });
    const [[, bytes]] = await abortable(reading, signal);
    if (!["String", "URL"].includes(kindOf(source))) return bytes;
    return new File([bytes as Uint8Array<ArrayBuffer>], (source as URL).toString());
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
  if (kindOf(inputs) !== "Array") throw invalidInput("compare takes the inputs as an Array");
  [a, b] = [a ?? {}, b ?? {}];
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
  const result = kept.outputs.find(({ node, index }) => node !== undefined && departed.has(index));
  if (!result) return { outputs };
  // The first subgraph's nodes come first.
  const { subgraph, node, op } = kept.placement[result.node!];
  return { outputs, firstDeparture: { subgraph, node, op } };
}
