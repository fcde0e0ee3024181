// Finds the models in a bundle. A .task is a zip of models, other assets and further bundles.
import { FlatrunError, invalidInput, overLimit, quote, quoteAll } from "../errors.js";
import { wrongKind } from "../file-kind.js";
import { graphsIn, isLitertlm } from "./litertlm.js";
import { findArchive, Unzipper } from "./zip.js";

const MAX_DEPTH = 4;

const startOf = (file: Uint8Array): string => String.fromCharCode(...file.subarray(0, 8));
const isModel = (file: Uint8Array): boolean => startOf(file).slice(4) === "TFL3";

function refuseOtherKinds(file: Uint8Array): void {
  const mistake = wrongKind(file, "a .tflite file");
  if (mistake) throw new FlatrunError("invalid_model", mistake);
}

/**
 * The models in a bundle, or undefined if the file is none. One in an inner bundle is named
 * "inner.task/model.tflite". With `entry`, only that one is unpacked.
 */
export async function modelsIn(
  file: Uint8Array,
  entry?: string,
  maxMemoryBytes?: number,
): Promise<Map<string, Uint8Array> | undefined> {
  if (isModel(file)) return undefined;
  if (isLitertlm(file)) return graphsIn(file);
  const archive = findArchive(file);
  // An archive of another format may end with the zip of a model inside it.
  if (!archive || !startOf(file).includes("PK")) refuseOtherKinds(file);
  if (!archive) {
    if (!startOf(file).includes("PK\x03\x04")) return undefined;
    throw new FlatrunError("invalid_model", `the bundle is cut short (${file.length} bytes)`);
  }
  const models = new Map<string, Uint8Array>();
  const unzipper = new Unzipper(maxMemoryBytes);
  const collect = async (archive: Uint8Array, folder: string, depth: number): Promise<void> => {
    if (depth > MAX_DEPTH) throw overLimit(`bundles nest over ${MAX_DEPTH} deep`);
    const wants = (name: string): boolean =>
      entry === undefined || `${entry}/`.startsWith(`${folder}${name}/`);
    for (const [name, bytes] of await unzipper.unzip(archive, wants)) {
      if (isModel(bytes)) models.set(folder + name, bytes);
      const inner = !isModel(bytes) && findArchive(bytes);
      if (inner) await collect(inner, `${folder}${name}/`, depth + 1);
    }
  };
  try {
    await collect(archive, "", 1);
  } finally {
    // Other formats are zips too, and what they are says more than any limit that they pass.
    if (models.size === 0 && entry === undefined) refuseOtherKinds(file);
  }
  return models;
}

/** The .tflite file that `entry` means: one of a bundle's, or else `file` itself. */
export async function chooseModel(
  file: Uint8Array,
  entry: string | undefined,
  maxMemoryBytes?: number,
): Promise<Uint8Array> {
  const models = await modelsIn(file, entry, maxMemoryBytes);
  if (!models) {
    // What is neither is left for the reader to explain.
    if (entry === undefined || !isModel(file)) return file;
    throw invalidInput(`There is no entry ${quote(entry)}: the file is a model, not a bundle`);
  }
  const chosen = entry === undefined ? models.size === 1 && [...models][0][1] : models.get(entry);
  if (chosen) return chosen;

  const all = entry === undefined ? models : await modelsIn(file, undefined, maxMemoryBytes);
  const names = [...all!.keys()];
  if (names.length === 0) throw new FlatrunError("invalid_model", "the zip holds no .tflite model");
  const problem = entry === undefined ? "several models" : `no model ${quote(entry)}`;
  throw invalidInput(`The bundle has ${problem}: set \`entry\` to one of ${quoteAll(names)}`);
}
