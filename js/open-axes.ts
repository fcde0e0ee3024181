// Lets a language model be fed fewer rows than its file has, and start with a shorter cache.
import type { CarriedEnds, Description, ModelHandle, WantedAxis } from "./binding/binding.js";
import type { TensorInfo } from "./types.js";

/**
 * An axis of every signature's input of that name. A negative one counts from the last. With a
 * length it starts at that, and may be an axis of carried tensors, which `resizeCarried` changes.
 */
export type NamedAxis = readonly [input: string, axis: number, length?: number];

export type OpenInput = TensorInfo & { fileShape?: TensorInfo["shape"] };

/** An export for several lengths of cache has signatures such as "decode_cache_512". */
export function keepLongestCache(description: Description): void {
  const named = description.signatures.map(([key, entry]) => {
    const [name, length = 0] = key.split("_cache_");
    return { name, length: Number(length) || 0, entry };
  });
  const longest = named.reduce((most, { length }) => Math.max(most, length), 0);
  description.signatures = named.flatMap((it) =>
    it.length < longest ? [] : [[it.name, it.entry]],
  );
}

/**
 * Marks as dynamic those of the axes that may be shorter, and all that have to be as long as they
 * are. The others keep the file's size.
 */
export function openAxes(
  model: ModelHandle,
  { signatures }: Description,
  carried: readonly CarriedEnds[],
  named: readonly NamedAxis[],
): void {
  const inputs = signatures.flatMap(([, { subgraph, inputs }]) =>
    inputs.map((info): [number, OpenInput] => [subgraph, info]),
  );
  const wanted = inputs.flatMap(([subgraph, { name, index, shape }]) =>
    named.flatMap(([input, axis, length = 0]): WantedAxis[] =>
      input === name && shape.at(axis)! > 1
        ? [[subgraph, index, axis < 0 ? axis + shape.length : axis, length]]
        : [],
    ),
  );
  const open = new Set(model.openAxes(wanted, carried).map(String));
  for (const [subgraph, info] of inputs) {
    const { index, shape } = info;
    info.fileShape = shape;
    info.shape = shape.map((dim, axis) => (open.has(String([subgraph, index, axis])) ? -1 : dim));
  }
}
