import { invalidInput, quote } from "../../errors.js";
import { dequantize, topK } from "../../index.js";
import { parseLabels } from "../../packed/labels.js";
import { countOf } from "../../tensors/dtypes.js";
import type { RankedScore, Tensor, TensorInfo } from "../../types.js";
import { fromFile } from "../files/disk.js";
import { fraction, type LoadFlags, runningCommand, wholeNumber } from "../flags.js";
import { type InputFlags, readInputs } from "../inputs.js";
import { scalarsOf } from "../json.js";
import { objectLines, objectsIn } from "../objects.js";
import { openModel } from "../open.js";
import { saveResults, toJsonTensor } from "../saved.js";
import { runnerOf } from "../signature.js";
import { printJson, printLines, rounded, section, typeOf } from "../terminal.js";

const SHOWN_VALUES = 10;

interface Flags extends LoadFlags, InputFlags {
  signature?: string;
  top: number;
  threshold?: number;
  overlap?: number;
  labels?: string;
  output?: string;
  intermediates?: boolean;
  timeoutMs?: number;
}

interface Result {
  tensor: Tensor;
  info: TensorInfo;
  file?: string;
  /** Of scores for one item. */
  top?: RankedScore[];
  /** Of class numbers, as a detector gives. */
  labels?: string[];
}

const isReal = ({ dtype }: Tensor): boolean => !/string|complex/.test(dtype);
const hasScores = (tensor: Tensor, labels: string[]): boolean =>
  isReal(tensor) && countOf(tensor.shape) === labels.length;

function labelled(tensor: Tensor, info: TensorInfo, top: number): Pick<Result, "top" | "labels"> {
  const { labels } = info;
  if (!labels || !isReal(tensor)) return {};
  if (hasScores(tensor, labels)) return { top: topK(tensor, top, info) };
  if (tensor.shape.at(-1) === labels.length) return {};
  const named = Array.from(dequantize(tensor, info), (value) => labels[value]);
  return named.every((label) => label !== undefined) ? { labels: named } : {};
}

const readLabels = (path: string): Promise<string[]> =>
  fromFile(path, (file) => parseLabels(new TextDecoder("utf-8", { fatal: true }).decode(file)));

/** The outputs, with the labels of that file on those that have a score for each. */
function withLabels(
  path: string,
  labels: string[],
  infos: readonly TensorInfo[],
  tensors: Tensor[],
): TensorInfo[] {
  if (!tensors.some((tensor) => hasScores(tensor, labels))) {
    const problem = `it has ${labels.length} labels, but the outputs are ${tensors.map(typeOf).join(", ")}`;
    throw invalidInput(`Could not use ${quote(path)}: ${problem}`);
  }
  return infos.map((info, i) => (hasScores(tensors[i], labels) ? { ...info, labels } : info));
}

function preview({ tensor, info, labels }: Result): string {
  const head = { ...tensor, data: tensor.data.slice(0, SHOWN_VALUES + 1) } as Tensor;
  const isQuantized = info.quantization && isReal(tensor);
  const values = labels ?? (isQuantized ? dequantize(head, info) : scalarsOf(head));
  const shown = Array.from<unknown, string>(values.slice(0, SHOWN_VALUES), (value) => {
    if (typeof value === "number" && !Number.isInteger(value)) return rounded(value, 6);
    return typeof value === "string" ? JSON.stringify(value) : String(value);
  });
  return [...shown, ...(values.length > SHOWN_VALUES ? ["..."] : [])].join(" ");
}

function toLines(result: Result): string[] {
  const { tensor, info, file, top } = result;
  const notes = [info.quantization && "dequantised", file && `saved in ${file}`].filter(Boolean);
  const title = [`${info.name}  ${typeOf(tensor)}`, ...notes].join(", ");
  const rows = top?.map(({ index, score, label }) => [score.toFixed(4), label ?? "", `(${index})`]);
  return section(title, rows ?? [[preview(result)]]);
}

function toJsonResult({ tensor, info: { name, quantization }, ...rest }: Result): object {
  const { dtype, shape } = tensor;
  return { name, quantization, ...rest, ...(rest.file ? { dtype, shape } : toJsonTensor(tensor)) };
}

async function runModel(path: string, args: string[], flags: Flags): Promise<void> {
  using model = await openModel(path, flags, { intermediates: flags.intermediates });
  const runner = runnerOf(model, flags.signature);
  const { inputs, outputs, toImage } = await readInputs(args, runner, flags);
  const tensors = await runner.run(inputs, { timeoutMs: flags.timeoutMs });
  const labels = flags.labels ? await readLabels(flags.labels) : undefined;
  const fed = runner.inputs.map((info, i) => ({ ...info, shape: inputs[i].shape ?? info.shape }));
  const detector = { inputs: fed, outputs, metadata: model.metadata };
  const { threshold, overlap, json, output, intermediates } = flags;
  const objects = objectsIn(tensors, detector, { threshold, overlap, labels, toImage });
  if (objects && !(json || output || intermediates)) {
    return printLines(objectLines(objects, Boolean(toImage)));
  }
  const infos = labels && !objects ? withLabels(flags.labels!, labels, outputs, tensors) : outputs;
  const files = flags.output ? await saveResults(flags.output, tensors, infos) : [];
  const results = tensors.map((tensor, i): Result => {
    const info = infos[i];
    return { tensor, info, file: files[i], ...labelled(tensor, info, flags.top) };
  });
  if (flags.json) printJson({ outputs: results.map(toJsonResult) });
  else printLines(results.flatMap(toLines));
}

export const runCommand = runningCommand("run", "run a model once, and print or save its outputs")
  .option("--signature <key>", "run a signature, and not the first subgraph")
  .option("--top <n>", "how many labels to print", wholeNumber(1), 5)
  .option(
    "--threshold <score>",
    "of a detector's objects (default: 0.25 for YOLO, 0.5 for SSD)",
    fraction,
  )
  .option("--overlap <iou>", "at which a detector's box hides a worse one (default: 0.7)", fraction)
  .option("--labels <file>", "a label on each line, for a model that carries none")
  .option(
    "-o, --output <path>",
    "save the outputs in a folder, or a lone one as a .npy or .json file",
  )
  .option("--intermediates", "give the results of every node too")
  .option("--timeout-ms <n>", "stop a run that takes longer", wholeNumber(1))
  .action(runModel);
