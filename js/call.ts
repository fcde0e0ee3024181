// Checks the inputs and options of a run, in any of the forms that the API takes.
import { checkSignal } from "./abort.js";
import type { Draw, Engine } from "./engine.js";
import { FlatrunError, invalidInput, readArgument } from "./errors.js";
import { inOrder, isForSignature, isRecord, listNames, type Named } from "./names.js";
import { checkAmount } from "./options.js";
import type { EntryPoint } from "./binding/binding.js";
import { type Feed, isGpuTensor, toFeed } from "./tensors/input.js";
import type { GpuRunOptions, RunOptions, TensorInfo } from "./types.js";

type Callee = Named & Pick<EntryPoint, "fault">;

export interface Call<E = EntryPoint> {
  /** What is to run. */
  entry: E;
  feeds: Feed[];
  /** Whether the inputs were a record, as the outputs will be. */
  byName: boolean;
  toGpu: boolean;
  /** Negative if there is none. */
  timeoutMs: number;
  signal: AbortSignal | undefined;
  draw: Draw | undefined;
}

/** An engine, or a pool that stands for several. */
type Recipient = Pick<Engine, "assertUsable" | "device" | "takeInput"> & {
  settings: { anyShape: boolean };
};

const needsGpu = (what: string): FlatrunError =>
  new FlatrunError("backend", `${what} needs a model that runs on WebGPU, with no worker`);

function feedsOf(list: unknown[], infos: readonly TensorInfo[], engine: Recipient): Feed[] {
  if (list.length !== infos.length) {
    throw invalidInput(
      `The model takes ${infos.length} input(s) (${listNames(infos)}), but was given ` +
        `${list.length}. An Array is the list of inputs: write [[1, 2]] for one input's values`,
    );
  }
  return infos.map((info, i) => {
    const input = list[i];
    if (!isGpuTensor(input)) return toFeed(input, info, engine.settings.anyShape);
    if (!engine.takeInput) throw needsGpu("A GpuTensor");
    return engine.takeInput(input, info);
  });
}

/**
 * `signature` is the only one of the model whose first subgraph is `called`, and runs in its place
 * if the inputs have its names. The feeds may still view the caller's memory.
 */
export function checkCall<E extends Callee>(
  engine: Recipient,
  called: E,
  signature: E | undefined,
  inputs: unknown,
  options?: (RunOptions | GpuRunOptions) & { draw?: Draw },
): Call<E> {
  engine.assertUsable();
  return readArgument("the inputs or options of a run", () => {
    const entry = signature && isForSignature(inputs, called, signature) ? signature : called;
    if (entry.fault) throw new FlatrunError("invalid_model", entry.fault);
    const signal = checkSignal(options?.signal);
    const timeoutMs = checkAmount("timeoutMs", options?.timeoutMs) ?? -1;
    const outputs = options?.outputs ?? "cpu";
    if (outputs !== "cpu" && outputs !== "gpu") throw invalidInput("outputs must be cpu or gpu");
    const toGpu = outputs === "gpu";
    if (toGpu && !engine.device) throw needsGpu('outputs: "gpu"');
    const byName = isRecord(inputs, entry.inputs);
    const other = entry === called ? signature : undefined;
    const list = byName ? inOrder(inputs, entry, other) : Array.isArray(inputs) ? inputs : [inputs];
    const feeds = feedsOf(list, entry.inputs, engine);
    return { entry, feeds, byName, toGpu, timeoutMs, signal, draw: options?.draw };
  });
}
