// The `carry` option: finds the tensors that its names stand for, and hides them from the caller.
import { invalidInput, quote } from "./errors.js";
import type { CarriedEnds, Description, EntryPoint } from "./binding/binding.js";
import type { LoadOptions, TensorInfo } from "./types.js";

type Side = "inputs" | "outputs";
const SIDES = ["inputs", "outputs"] as const;

/** One value that is carried, and its tensors by subgraph. */
interface Pair {
  names: Record<Side, string>;
  inputs: Map<number, TensorInfo>;
  outputs: Map<number, TensorInfo>;
}

function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

function matchingNames(entries: readonly EntryPoint[]): Map<string, string> {
  const matches = entries.flatMap(({ inputs, outputs }) => {
    const given = new Set(outputs.map(({ name }) => name));
    return inputs.filter(({ name }) => given.has(name));
  });
  return new Map(matches.map(({ name }) => [name, name]));
}

/** Gives a function that finds a name's tensor in each subgraph. Signatures' names come first. */
function finder(entries: readonly EntryPoint[], side: Side): (name: string) => Pair[Side] {
  const ends = entries.flatMap((entry) => entry[side].map((info) => ({ entry, info })));
  const byName = groupBy(ends, ({ info }) => info.name);
  const main = entries.at(-1);
  return (name) => {
    const found: Pair[Side] = new Map();
    const listed = byName.get(name);
    if (!listed) throw invalidInput(`carry: none of the model's ${side} is named ${quote(name)}`);
    const hidesMain = listed.some(({ entry }) => entry !== main && entry.subgraph === 0);
    for (const { entry, info } of listed) {
      if (entry === main && hidesMain) continue;
      if ((found.get(entry.subgraph) ?? info).index !== info.index) {
        throw invalidInput(`carry: several ${side} are named ${quote(name)}`);
      }
      found.set(entry.subgraph, info);
    }
    return found;
  };
}

function typeOf({ dtype, quantization }: TensorInfo): string {
  const { scales, zeroPoints } = quantization ?? {};
  return scales ? `${dtype} (scale ${String(scales)}, zero point ${String(zeroPoints)})` : dtype;
}

/** A dynamic dimension fits any other, and so does an unknown rank. */
const shapesFit = (a: TensorInfo, b: TensorInfo): boolean =>
  a.unknownRank ??
  b.unknownRank ??
  (a.shape.length === b.shape.length &&
    a.shape.every((dim, axis) => dim === b.shape[axis] || Math.min(dim, b.shape[axis]) < 0));

function checkPair({ inputs, outputs }: Pair): void {
  const [first, ...others] = [...inputs.values(), ...outputs.values()];
  const show = (info: TensorInfo): string =>
    `${quote(info.name)} is ${typeOf(info).slice(0, 200)} [${info.shape.join(", ")}]`;
  if (/resource|variant/.test(first.dtype)) throw invalidInput(`carry: ${show(first)}, no array`);
  const other = others.find((it) => typeOf(it) !== typeOf(first) || !shapesFit(first, it));
  if (other) throw invalidInput(`carry: ${show(first)}, but ${show(other)}`);
}

/** A carried output stays visible where a signature gives the same tensor another name too. */
function hide(entries: readonly EntryPoint[], pairs: readonly Pair[], side: Side): void {
  const names = new Set(pairs.map((pair) => pair.names[side]));
  const ends = groupBy(
    pairs.flatMap((pair) => [...pair[side]]),
    ([subgraph]) => subgraph,
  );
  for (const [subgraph, group] of groupBy(entries, (entry) => entry.subgraph)) {
    const carried = new Set(ends.get(subgraph)?.map(([, { index }]) => index));
    const isNamed = ({ name, index }: TensorInfo): boolean => names.has(name) && carried.has(index);
    const hidden = new Set(carried);
    for (const { outputs } of side === "outputs" ? group : []) {
      const named = new Set(outputs.filter(isNamed).map(({ index }) => index));
      for (const it of outputs) if (named.has(it.index) && !isNamed(it)) hidden.delete(it.index);
    }
    for (const entry of group) {
      entry[side] = entry[side].filter((info) => !isNamed(info) && !hidden.has(info.index));
      entry.subgraphOrder[side] = entry.subgraphOrder[side].filter((it) => !hidden.has(it));
      if (side === "outputs") entry.carriedOutputs = carried;
    }
  }
}

/** Takes the carried inputs and outputs out of the description, and gives them for the interpreter. */
export function takeCarried(description: Description, carry: LoadOptions["carry"]): CarriedEnds[] {
  if (!carry) return [];
  const signatures = description.signatures.map(([, entry]) => entry);
  const entries = [...signatures, description.main];
  const isMainSigned = signatures.some(({ subgraph, fault }) => subgraph === 0 && !fault);
  const names =
    carry === "matching"
      ? matchingNames(isMainSigned ? signatures : entries)
      : Object.entries(carry);
  const [findInputs, findOutputs] = SIDES.map((side) => finder(entries, side));
  const pairs = Array.from(names, ([inputs, outputs]): Pair => {
    return {
      names: { inputs, outputs },
      inputs: findInputs(inputs),
      outputs: findOutputs(outputs),
    };
  });

  const fed = new Set<string>();
  const ends = pairs.flatMap((pair, value) => {
    checkPair(pair);
    // Inputs come first, since a value starts with the shape of its first end.
    const subgraphs = new Set([...pair.inputs.keys(), ...pair.outputs.keys()]);
    return Array.from(subgraphs, (subgraph): CarriedEnds => {
      const [input, output] = SIDES.map((side) => pair[side].get(subgraph)?.index ?? -1);
      if (input >= 0 && fed.size === fed.add(`${subgraph} ${input}`).size) {
        throw invalidInput(`carry: input ${quote(pair.names.inputs)} is carried under two names`);
      }
      return [value, subgraph, input, output];
    });
  });
  description.carried = pairs.map(({ inputs }) => [...inputs.values()][0]);
  for (const side of SIDES) hide(entries, pairs, side);
  if (ends.length > 0) description.isStreaming = description.hasState = true;
  return ends;
}
