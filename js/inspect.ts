import { abortable } from "./abort.js";
import { attemptLoad } from "./attempt.js";
import { checkLoadOptions } from "./options.js";
import { chooseModel, modelsIn } from "./packed/bundle.js";
import { recordOf } from "./record.js";
import { ModelReader } from "./runtime/model-reader.js";
import { readFiles } from "./transfer.js";
import type { Inspection, InspectOptions, Source } from "./types.js";

async function describeModel(
  reader: ModelReader,
  bytes: Uint8Array,
): Promise<Omit<Inspection, "entries">> {
  const { file, description } = await reader.read((target) => target.add("", bytes));
  const signatures = recordOf<Inspection["signatures"][string]>();
  for (const [key, { inputs, outputs }] of description.signatures) {
    signatures[key] = { inputs: [...inputs], outputs: [...outputs] };
  }
  const operators = recordOf<number>();
  const unsupported = new Set<string>();
  for (const { op, isSupported } of file.handle.nodes()) {
    operators[op] = (operators[op] ?? 0) + 1;
    if (!isSupported) unsupported.add(op);
  }
  return {
    inputs: [...description.main.inputs],
    outputs: [...description.main.outputs],
    signatures,
    operators,
    unsupported: [...unsupported],
    metadata: description.metadata,
    ...(description.missingFile !== undefined && { weightsFile: description.missingFile }),
  };
}

/**
 * Describes a file without preparing it, so it works on a model that `load` refuses. Of a bundle
 * with no `entry`, it gives only `entries`.
 */
export async function inspect(source: Source, options?: InspectOptions): Promise<Inspection> {
  const { entry, cache, signal: caller } = checkLoadOptions(options);
  return attemptLoad(source, caller, async (signal) => {
    const reader = new ModelReader(signal);
    try {
      const [, [[, file]]] = await abortable(
        Promise.all([reader.binding(), readFiles([["", source]], { signal, cache })]),
        signal,
      );
      const models = await modelsIn(file);
      const entries = [...(models?.keys() ?? [])];
      if (entries.length === 0 || entry !== undefined) {
        const model = models?.get(entry!) ?? (await chooseModel(file, entry));
        return { entries, ...(await describeModel(reader, model)) };
      }
      const nothing = { inputs: [], outputs: [], signatures: {}, operators: {}, unsupported: [] };
      return { entries, ...nothing, metadata: undefined };
    } finally {
      reader.close();
    }
  });
}
