// The parts of a model's TFLITE_METADATA buffer that flatrun uses.
import type { ModelMetadata, TensorInfo } from "../types.js";
import { Table } from "./table.js";

// The slots of each table's fields.
const MODEL_TEXTS = { name: 0, description: 1, version: 2, author: 4, license: 5 };
const MODEL = { subgraphs: 3 };
const SUBGRAPH = { inputs: 2, outputs: 3 };
const TENSOR = { content: 3, processUnits: 4, files: 6 };
const CONTENT = { type: 0, properties: 1 };
const AUDIO = { sampleRate: 0 };
const FILE = { name: 0, type: 2 };
const PROCESS_UNIT = { type: 0, options: 1 };
const NORMALIZATION = { mean: 0, std: 1 };

const NORMALIZATION_UNIT = 1;
const AUDIO_CONTENT = 4;
/** The labels of an axis, and those of a tensor's values. */
const LABEL_FILE_TYPES = [2, 3];

export interface TensorNotes {
  labelFile?: string;
  normalization?: TensorInfo["normalization"];
  sampleRate?: number;
}

export interface MetadataBlock {
  texts: Pick<ModelMetadata, keyof typeof MODEL_TEXTS>;
  /** By position among those of the first subgraph. */
  inputs: TensorNotes[];
  outputs: TensorNotes[];
}

function readTensor(tensor: Table): TensorNotes {
  // Any further label files are translations.
  const labels = tensor
    .tables(TENSOR.files)
    .find((file) => LABEL_FILE_TYPES.includes(file.byte(FILE.type)));
  const unit = tensor
    .tables(TENSOR.processUnits)
    .find((unit) => unit.byte(PROCESS_UNIT.type) === NORMALIZATION_UNIT);
  const options = unit?.table(PROCESS_UNIT.options);
  const content = tensor.table(TENSOR.content);
  const isAudio = content?.byte(CONTENT.type) === AUDIO_CONTENT;
  return {
    labelFile: labels?.text(FILE.name),
    sampleRate: isAudio ? content.table(CONTENT.properties)?.uint32(AUDIO.sampleRate) : undefined,
    normalization: unit && {
      mean: options?.floats(NORMALIZATION.mean) ?? [],
      std: options?.floats(NORMALIZATION.std) ?? [],
    },
  };
}

/** Undefined if it is damaged. */
export function readMetadataBlock(bytes: Uint8Array): MetadataBlock | undefined {
  if (String.fromCharCode(...bytes.subarray(4, 8)) !== "M001") return undefined;
  try {
    const model = Table.root(bytes);
    const texts = Object.entries(MODEL_TEXTS).map(
      ([key, slot]) => [key, model.text(slot)] as const,
    );
    const subgraph = model.tables(MODEL.subgraphs).at(0);
    return {
      texts: Object.fromEntries(texts.filter(([, text]) => text)),
      inputs: subgraph?.tables(SUBGRAPH.inputs).map(readTensor) ?? [],
      outputs: subgraph?.tables(SUBGRAPH.outputs).map(readTensor) ?? [],
    };
  } catch {
    return undefined;
  }
}
