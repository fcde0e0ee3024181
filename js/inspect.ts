import { abortable, ignore } from "./abort.js";
import { attemptLoad } from "./attempt.js";
import { checkLoadOptions } from "./options.js";
import { chooseModel, modelsIn } from "./packed/bundle.js";
import { recordOf } from "./record.js";
import { acquireRuntime } from "./runtime/lease.js";
import { ModelFile } from "./runtime/model-file.js";
import type { Runtime } from "./runtime/runtime.js";
import { readFiles } from "./transfer.js";
import type { Inspection, InspectOptions, Source } from "./types.js";

async function describeModel(
  runtime: Runtime,
  bytes: Uint8Array,
): Promise<Omit<Inspection, "entries">> {
  const file = new ModelFile(runtime);
  try {
    file.add("", bytes);
    const description = await file.read();
    const signatures = recordOf<Inspection["signatures"][string]>();
    for (const [key, { inputs, outputs }] of description.signatures) {
      signatures[key] = { inputs: [...inputs], outputs: [...outputs] };
    }
    const operators = recordOf<number>();
    const unsupported = new Set<string>();
    for (const { op, isSupported } of file.nodes()) {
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
  } finally {
    file.free();
  }
}

/**
 * Describes a file without preparing it, so it works on a model that `load` refuses. Of a bundle
 * with no `entry`, it gives only `entries`.
 */
export async function inspect(source: Source, options?: InspectOptions): Promise<Inspection> {
  const { entry, signal: caller } = checkLoadOptions(options);
  return attemptLoad(source, caller, async (signal) => {
    const leasing = acquireRuntime();
    try {
      const [{ runtime }, [[, file]]] = await abortable(
        Promise.all([leasing, readFiles([["", source]], { signal })]),
        signal,
      );
      const models = await modelsIn(file);
      const entries = [...(models?.keys() ?? [])];
      if (entries.length === 0 || entry !== undefined) {
        const model = models?.get(entry!) ?? (await chooseModel(file, entry));
        return { entries, ...(await describeModel(runtime, model)) };
      }
      const nothing = { inputs: [], outputs: [], signatures: {}, operators: {}, unsupported: [] };
      return { entries, ...nothing, metadata: undefined };
    } finally {
      void leasing.then((lease) => lease.release(), ignore);
    }
  });
}
