import { FlatrunError } from "../../errors.js";
import { inspect } from "../../index.js";
import type { Inspection, MemoryUse, ModelMetadata, TensorInfo } from "../../types.js";
import { inTermsOfFlags } from "../advice.js";
import { EXIT } from "../exit.js";
import { modelCommand } from "../flags.js";
import { openModel } from "../open.js";
import { report, rounded, section, typeOf } from "../terminal.js";

interface Flags {
  entry?: string;
  strict?: boolean;
  json?: boolean;
}

interface Report extends Omit<Inspection, "metadata"> {
  /** Each packed file is given by its size. */
  metadata?: Omit<ModelMetadata, "files"> & { files: Record<string, number> };
  memory?: MemoryUse;
  /** Why `load` refuses the model. */
  problem?: string;
}

const size = (bytes: number): string =>
  bytes < 1e6 ? `${rounded(bytes / 1e3, 3)} KB` : `${rounded(bytes / 1e6, 3)} MB`;

function detailsOf({ quantization, normalization, labels, sampleRate }: TensorInfo): string {
  const { scales, zeroPoints, axis } = quantization ?? {};
  const list = (values: number[]): string => values.map((value) => rounded(value)).join(" ");
  return [
    scales?.length === 1 && `scale ${rounded(scales[0], 6)}, zero point ${zeroPoints![0]}`,
    scales && scales.length > 1 && `${scales.length} scales along axis ${axis}`,
    normalization && `mean ${list(normalization.mean)}, std ${list(normalization.std)}`,
    sampleRate && `${sampleRate} Hz`,
    labels && `${labels.length} labels`,
  ]
    .filter(Boolean)
    .join("; ");
}

const tensorRows = (side: string, infos: TensorInfo[]): string[][] =>
  infos.map((info) => [
    side,
    info.name,
    info.unknownRank ? `${info.dtype}[...]` : typeOf(info),
    detailsOf(info),
  ]);

const endsOf = ({ inputs, outputs }: Pick<Inspection, "inputs" | "outputs">): string[][] => [
  ...tensorRows("in", inputs),
  ...tensorRows("out", outputs),
];

function toLines(result: Report): string[] {
  const { files = {}, warnings = [], ...texts } = result.metadata ?? {};
  const { memory } = result;
  const operators = Object.entries(result.operators)
    .sort(([, a], [, b]) => b - a)
    .map(([op, count]) => [
      op,
      String(count),
      result.unsupported.includes(op) ? "not supported" : "",
    ]);
  const sizes = (record: Record<string, number>): string[][] =>
    Object.entries(record).map(([name, bytes]) => [name, size(bytes)]);
  const list = (lines: string[]): string[][] => lines.map((line) => [line]);
  return [
    ...section("Models in the bundle (choose one with --entry)", list(result.entries)),
    ...section("Tensors", endsOf(result)),
    ...Object.entries(result.signatures).flatMap(([key, ends]) =>
      section(`Signature ${key}`, endsOf(ends)),
    ),
    ...section("Metadata", Object.entries(texts as Record<string, string>)),
    ...section("Packed files", sizes(files)),
    ...section("Warnings", list(warnings)),
    ...section("Operators", operators),
    ...section(
      "Memory",
      memory
        ? sizes({
            file: memory.file,
            "packed weights": memory.packed,
            arena: memory.arena + memory.planned,
          })
        : [],
    ),
    ...section("flatrun cannot run it", list(result.problem ? [result.problem] : [])),
  ];
}

/** Only loading shows a model's memory, and the types and options that flatrun lacks. */
async function tryToLoad(
  path: string,
  entry?: string,
): Promise<Pick<Report, "memory" | "problem">> {
  try {
    using model = await openModel(path, { backend: "cpu", threads: 1, entry });
    return { memory: model.memory };
  } catch (error) {
    if (error instanceof FlatrunError && error.code !== "internal")
      return { problem: inTermsOfFlags(error.message) };
    throw error;
  }
}

async function inspectModel(path: string, flags: Flags): Promise<void> {
  const { entry } = flags;
  const { metadata, ...inspection } = await inspect(path, { entry });
  const isListing = inspection.entries.length > 0 && entry === undefined;
  const files = Object.entries(metadata?.files ?? {}).map(
    ([name, { length }]) => [name, length] as const,
  );
  const result: Report = {
    ...inspection,
    metadata: metadata && { ...metadata, files: Object.fromEntries(files) },
    ...(isListing ? {} : await tryToLoad(path, entry)),
  };
  report(result, flags, toLines);
  if (flags.strict && result.problem) process.exitCode = EXIT.model;
}

export const inspectCommand = modelCommand(
  "inspect",
  "describe a model, and say whether flatrun can run it",
)
  .argument("<model>", "a .tflite, .task or .litertlm file, or its URL")
  .option("--strict", `exit with ${EXIT.model} if flatrun cannot run it`)
  .action(inspectModel);
