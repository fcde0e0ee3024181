// A run's results on disk: `run --output` writes them, and `compare --expected` reads them.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { invalidInput, quote } from "../errors.js";
import { isNpy, parseNpy, writeNpy } from "../files/npy.js";
import { fitArray, type ValueKind } from "../files/stored.js";
import type { Tensor, TensorInfo } from "../types.js";
import { cannot, fromFile, toFile } from "./files/disk.js";
import { arrayOf, readJson } from "./files/json-file.js";
import { scalarsOf, toJson } from "./json.js";

const EXTENSION = /\.(npy|json)$/i;

/** A tensor's name might be any path, so files go by number. */
const stemOf = ({ node, index }: TensorInfo, position: number): string =>
  node === undefined ? `output-${position}` : `tensor-${index}`;

export function toJsonTensor(
  tensor: Tensor,
): Pick<Tensor, "dtype" | "shape"> & { data: unknown[] } {
  const data = scalarsOf(tensor).map((value) =>
    value instanceof Uint8Array ? { bytes: [...value] } : value,
  );
  return { ...tensor, data };
}

/** `path` is a folder, or the file for a lone output. Resolves to the paths of the files. */
export async function saveResults(
  path: string,
  tensors: readonly Tensor[],
  infos: readonly TensorInfo[],
): Promise<string[]> {
  const isFile = EXTENSION.test(path);
  if (isFile && tensors.length !== 1) {
    throw invalidInput(`There are ${tensors.length} outputs, so --output takes a folder`);
  }
  const paths = [];
  for (const [position, tensor] of tensors.entries()) {
    const extension = tensor.dtype === "string" ? "json" : "npy";
    const file = isFile ? path : join(path, `${stemOf(infos[position], position)}.${extension}`);
    if (/\.json$/i.test(file)) await toFile(file, Buffer.from(toJson(toJsonTensor(tensor))));
    else if (tensor.dtype !== "string") await toFile(file, writeNpy(tensor));
    else throw invalidInput("The output is text, so --output takes a .json file or a folder");
    paths.push(file);
  }
  return paths;
}

/** The file of each of `infos`, if any. `paths` is a folder, or the outputs' files in order. */
export async function findResults(
  paths: readonly string[],
  infos: readonly TensorInfo[],
): Promise<(string | undefined)[]> {
  const outputs = infos.filter(({ node }) => node === undefined).length;
  const [folder] = paths;
  if (paths.length > 1 || EXTENSION.test(folder)) {
    if (paths.length === outputs) return [...paths];
    throw invalidInput(
      `The model has ${outputs} output(s), but --expected names ${paths.length} file(s)`,
    );
  }
  const names = await readdir(folder).catch(cannot("list", folder));
  return infos.map((info, position) => {
    const stem = stemOf(info, position);
    const name = names.find((name) => name.replace(EXTENSION, "") === stem);
    if (!name && position < outputs) throw invalidInput(`${quote(folder)} has no ${stem}.npy`);
    return name && join(folder, name);
  });
}

/** Reads what `actual` should have been. */
export function readResult(
  path: string,
  actual: Tensor,
  info: TensorInfo,
  kind: ValueKind,
): Promise<Tensor> {
  return fromFile(path, (file) => {
    const array = isNpy(file)
      ? parseNpy(file)
      : arrayOf(readJson(file, "a .npy file", [info], kind), info);
    const tensor = fitArray(array, { ...info, shape: actual.shape, unknownRank: undefined }, kind);
    return (info.dtype === "string" ? { ...tensor, data: array.values } : tensor) as Tensor;
  });
}
