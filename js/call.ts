// Checks the inputs and options of a run, in any of the forms that the API takes.
import { checkSignal } from "./abort.js";
import type { Engine } from "./engine.js";
import { FlatrunError, invalidInput, kindOf, quote, quoteAll, readArgument } from "./errors.js";
import { checkAmount } from "./options.js";
import type { EntryPoint } from "./runtime/model-file.js";
import { type Feed, isGpuTensor, isShaped, toFeed } from "./tensors/input.js";
import type { GpuRunOptions, InputRecord, RunOptions, TensorInfo } from "./types.js";

export interface Call {
  feeds: Feed[];
  /** Whether the inputs were a record, as the outputs will be. */
  byName: boolean;
  toGpu: boolean;
  /** Negative if there is none. */
  timeoutMs: number;
  signal: AbortSignal | undefined;
}

/** An engine, or a pool that stands for several. */
type Recipient = Pick<Engine, "assertUsable" | "device" | "takeInput"> & {
  settings: { anyShape: boolean };
};

const listNames = (infos: readonly TensorInfo[]): string => quoteAll(infos.map(({ name }) => name));

const needsGpu = (what: string): FlatrunError =>
  new FlatrunError("backend", `${what} needs a model that runs on WebGPU, with no worker`);

function isRecord(inputs: unknown, infos: readonly TensorInfo[]): inputs is InputRecord {
  if (Array.isArray(inputs) || ArrayBuffer.isView(inputs) || isGpuTensor(inputs)) return false;
  if (kindOf(inputs) !== "Object") {
    throw invalidInput(
      `Inputs must be a typed array, a tensor, an Array or a record, not ${kindOf(inputs)}`,
    );
  }
  if (!isShaped(inputs)) return true;
  const isInputName = (key: string): boolean => infos.some(({ name }) => name === key);
  // A lone tensor can only be meant for a model with one input.
  return isInputName("data") && (infos.length > 1 || Object.keys(inputs).every(isInputName));
}

/** One tensor may be listed twice, but two tensors cannot share a key. Gives indices by name. */
export function checkDistinct(infos: readonly TensorInfo[]): Map<string, number> {
  const indices = new Map<string, number>();
  for (const { name, index } of infos) {
    if ((indices.get(name) ?? index) !== index) {
      throw invalidInput(`Several tensors are named ${quote(name)}: pass an Array of inputs`);
    }
    indices.set(name, index);
  }
  return indices;
}

function inOrder(record: InputRecord, infos: readonly TensorInfo[]): unknown[] {
  const known = checkDistinct(infos);
  const refuse = (problem: string): never => {
    throw invalidInput(`${problem}; the inputs are ${listNames(infos)}`);
  };
  for (const key of Object.keys(record)) {
    if (!known.has(key)) refuse(`There is no input ${quote(key)}`);
  }
  return infos.map(({ name }) =>
    Object.hasOwn(record, name) ? record[name] : refuse(`Input ${quote(name)} is missing`),
  );
}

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

/** The feeds may still view the caller's memory. */
export function checkCall(
  engine: Recipient,
  entry: Pick<EntryPoint, "inputs" | "fault">,
  inputs: unknown,
  options?: RunOptions | GpuRunOptions,
): Call {
  engine.assertUsable();
  if (entry.fault) throw new FlatrunError("invalid_model", entry.fault);
  return readArgument("the inputs or options of a run", () => {
    const signal = checkSignal(options?.signal);
    const timeoutMs = checkAmount("timeoutMs", options?.timeoutMs) ?? -1;
    const outputs = options?.outputs ?? "cpu";
    if (outputs !== "cpu" && outputs !== "gpu") throw invalidInput("outputs must be cpu or gpu");
    const toGpu = outputs === "gpu";
    if (toGpu && !engine.device) throw needsGpu('outputs: "gpu"');
    const byName = isRecord(inputs, entry.inputs);
    const list = byName ? inOrder(inputs, entry.inputs) : Array.isArray(inputs) ? inputs : [inputs];
    return { feeds: feedsOf(list, entry.inputs, engine), byName, toGpu, timeoutMs, signal };
  });
}
