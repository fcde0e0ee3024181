// Joins a model's metadata block and its packed files. A model runs without either, so what is
// damaged is left out, with a warning.
import { type FlatrunError, messageOf, overLimit, quote } from "../errors.js";
import { recordOf } from "../record.js";
import type { Description } from "../binding/binding.js";
import { decodeIfText } from "../tensors/packing.js";
import type { ModelMetadata, TensorInfo } from "../types.js";
import { parseLabels } from "./labels.js";
import { readMetadataBlock, type TensorNotes } from "./metadata-block.js";
import { MAX_READ_MIB } from "./table.js";
import { findArchive, Unzipper } from "./zip.js";

const MAX_LABEL_MIB = 16;

async function packedFiles(
  file: Uint8Array,
  maxMemoryBytes: number | undefined,
  warnings: string[],
): Promise<ModelMetadata["files"]> {
  try {
    const archive = findArchive(file);
    return recordOf(archive && (await new Unzipper(maxMemoryBytes).unzip(archive)));
  } catch (error) {
    if ((error as FlatrunError).code === "limit") throw error;
    warnings.push(`The model's packed files are left out: ${messageOf(error)}`);
    return recordOf();
  }
}

/** Gives a function that reads each label file once. */
function labelReader({ files, warnings }: ModelMetadata): (name: string) => string[] | undefined {
  const known = new Map<string, string[] | undefined>();
  let bytesLeft = MAX_LABEL_MIB << 20;
  const read = (name: string): string[] | undefined => {
    const bytes = files[name] as Uint8Array | undefined;
    if ((bytesLeft -= bytes?.length ?? 0) < 0) {
      throw overLimit(`its label files have over ${MAX_LABEL_MIB} MiB`);
    }
    const text = bytes && decodeIfText(bytes);
    const labels = typeof text === "string" ? parseLabels(text) : undefined;
    if (labels?.length) return labels;
    const problem = labels ? "empty" : bytes ? "not UTF-8" : "missing";
    warnings.push(`The label file ${quote(name)} is ${problem}`);
    return undefined;
  };
  return (name) => (known.has(name) ? known : known.set(name, read(name))).get(name);
}

const isUsable = ({ mean, std }: NonNullable<TensorInfo["normalization"]>): boolean =>
  mean.length * std.length > 0 && [...mean, ...std].every(Number.isFinite) && !std.includes(0);

/** Gives the description its `metadata`, and its tensors their labels and normalisation. */
export async function addMetadata(
  description: Description,
  block: Uint8Array,
  file: Uint8Array,
  maxMemoryBytes?: number,
): Promise<void> {
  if (block.length === 0) {
    // Ultralytics packs a file, and has no block. Weights may also look like a zip's end by chance.
    const files = await packedFiles(file, maxMemoryBytes, []).catch(() => ({}));
    if (Object.keys(files).length > 0) description.metadata = { files, warnings: [] };
    return;
  }
  const declared = readMetadataBlock(block);
  const warnings = declared
    ? []
    : [`The model's metadata block is damaged, or has over ${MAX_READ_MIB} MiB`];
  const files = await packedFiles(file, maxMemoryBytes, warnings);
  description.metadata = { ...declared?.texts, files, warnings };

  const labelsIn = labelReader(description.metadata);
  const { main, signatures } = description;
  const entries = [main, ...signatures.map(([, entry]) => entry)];
  for (const side of ["inputs", "outputs"] as const) {
    const notesByIndex = new Map(main[side].map(({ index }, i) => [index, declared?.[side][i]]));
    const annotate = (info: TensorInfo): void => {
      const { labelFile, normalization, sampleRate }: TensorNotes =
        notesByIndex.get(info.index) ?? {};
      const labels = labelFile && labelsIn(labelFile);
      if (labels) info.labels = labels;
      if (normalization && isUsable(normalization)) info.normalization = normalization;
      else if (normalization || (!declared && side === "inputs")) info.damagedMetadata = true;
      if (sampleRate) info.sampleRate = sampleRate;
    };
    for (const entry of entries) if (entry.subgraph === 0) entry[side].forEach(annotate);
    for (const { name, damagedMetadata } of declared ? main[side] : []) {
      if (damagedMetadata) warnings.push(`The normalisation of ${quote(name)} is damaged`);
    }
  }
}
