// Inputs and outputs by name. A model with one signature answers to that signature's names too.
import { invalidInput, kindOf, quote, quoteAll } from "./errors.js";
import { isGpuTensor, isShaped } from "./tensors/input.js";
import type { InputRecord, Runner, TensorInfo } from "./types.js";

/** The first subgraph or a signature, as far as its names go. */
export type Named = Pick<Runner, "subgraph" | "inputs" | "outputs">;

export const listNames = (infos: readonly TensorInfo[]): string =>
  quoteAll(infos.map(({ name }) => name));

export const onlyOne = <T>(items: readonly T[]): T | undefined =>
  items.length === 1 ? items[0] : undefined;

const hasName = (infos: readonly TensorInfo[], key: string): boolean =>
  infos.some(({ name }) => name === key);

export function isRecord(inputs: unknown, infos: readonly TensorInfo[]): inputs is InputRecord {
  if (Array.isArray(inputs) || ArrayBuffer.isView(inputs) || isGpuTensor(inputs)) return false;
  if (kindOf(inputs) !== "Object") {
    throw invalidInput(
      `Inputs must be a typed array, a tensor, an Array or a record, not ${kindOf(inputs)}`,
    );
  }
  if (!isShaped(inputs)) return true;
  const isInputName = (key: string): boolean => hasName(infos, key);
  // A lone tensor can only be meant for a model with one input.
  return isInputName("data") && (infos.length > 1 || Object.keys(inputs).every(isInputName));
}

/** Whether the signature knows more of these names than the first subgraph does. */
export function prefersSignature(
  names: readonly string[],
  main: Pick<Named, "inputs">,
  signature: Pick<Named, "inputs">,
): boolean {
  const [ours, theirs] = [main, signature].map(({ inputs }) => {
    const known = new Set(inputs.map(({ name }) => name));
    return names.filter((name) => known.has(name)).length;
  });
  return theirs > ours;
}

export function isForSignature(inputs: unknown, main: Named, signature: Named): boolean {
  if (!isRecord(inputs, signature.inputs)) return false;
  // { data: values } is a tensor, even if the signature calls its input "data".
  const isTensor = main.inputs.length === 1 && isShaped(inputs) && !isShaped(inputs.data);
  return !isTensor && prefersSignature(Object.keys(inputs), main, signature);
}

/** One tensor may be listed twice, but two tensors cannot share a key. Gives indices by name. */
function checkDistinct(infos: readonly TensorInfo[]): Map<string, number> {
  const indices = new Map<string, number>();
  for (const { name, index } of infos) {
    if ((indices.get(name) ?? index) !== index) {
      throw invalidInput(`Several tensors are named ${quote(name)}: pass an Array of inputs`);
    }
    indices.set(name, index);
  }
  return indices;
}

export function inOrder(record: InputRecord, { inputs }: Named, signature?: Named): unknown[] {
  const known = checkDistinct(inputs);
  const refuse = (problem: string): never => {
    const others = signature ? `, or by its signature ${listNames(signature.inputs)}` : "";
    throw invalidInput(`${problem}; the inputs are ${listNames(inputs)}${others}`);
  };
  for (const key of Object.keys(record)) {
    if (!known.has(key)) refuse(`There is no input ${quote(key)}`);
  }
  return inputs.map(({ name }) =>
    Object.hasOwn(record, name) ? record[name] : refuse(`Input ${quote(name)} is missing`),
  );
}

/** Whether a record of inputs means the same to both. */
function takeSameRecord(a: Named, b: Named): boolean {
  const indices = checkDistinct(a.inputs);
  return a.subgraph === b.subgraph && b.inputs.every((it) => indices.get(it.name) === it.index);
}

/**
 * Gives a function that makes a record of the outputs. Where the inputs' names do not tell `entry`
 * from `signature`, the signature's output names can be read too, but are not listed.
 */
export function outputNamer(
  entry: Named,
  signature?: Named,
): <T>(tensors: T[]) => Record<string, T> {
  const { outputs } = entry;
  checkDistinct(outputs);
  const aliases = signature && takeSameRecord(entry, signature) ? signature.outputs : [];
  return (tensors) => {
    const record = Object.fromEntries(outputs.map(({ name }, i) => [name, tensors[i]]));
    for (const { name, index } of aliases) {
      const value = tensors[outputs.findIndex((output) => output.index === index)];
      if (!Object.hasOwn(record, name)) Object.defineProperty(record, name, { value });
    }
    return record;
  };
}
