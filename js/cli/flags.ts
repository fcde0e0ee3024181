// The flags that several commands share, and parsers for their values.
import { Command, InvalidArgumentError, Option } from "commander";
import { SAMPLE_RATES } from "../helpers/sound/source.js";
import type { LoadOptions } from "../types.js";
import { startWebGpu } from "./gpu.js";

export const CPU_BACKENDS = ["cpu", "native", "reference"] as const;
export const BACKENDS = [...CPU_BACKENDS, "webgpu"] as const;

export interface LoadFlags extends Pick<LoadOptions, "entry" | "resize" | "threads"> {
  backend: (typeof BACKENDS)[number];
  json?: boolean;
}

export function wholeNumber(least: number, most = 2 ** 31 - 1): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It takes a whole number from ${least} to ${most}.`);
  };
}

export function amount(text: string): number {
  if (text.trim() && Number(text) >= 0 && Number(text) < Infinity) return Number(text);
  throw new InvalidArgumentError("It takes a number, 0 or more.");
}

export function fraction(text: string): number {
  if (text.trim() && Number(text) >= 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("It takes a number from 0 to 1.");
}

function numberList(text: string): number[] {
  const numbers = text.split(",").map((part) => (part.trim() ? Number(part) : NaN));
  if (numbers.every(Number.isFinite)) return numbers;
  throw new InvalidArgumentError("It takes numbers with commas between them.");
}

export const choice = (flags: string, description: string, choices: readonly string[]): Option =>
  new Option(flags, description).choices(choices);

export const modelCommand = (name: string, description: string): Command =>
  new Command(name)
    .description(description)
    .option("--json", "print JSON")
    .option("--entry <name>", "which model of a .task or .litertlm bundle");

export const backendFlag = (backends: readonly string[]): Option =>
  choice(
    "--backend <name>",
    "native needs flatrun-native; reference has plain kernels only",
    backends,
  ).default("cpu");

export const threadsFlag = (): Option =>
  new Option("--threads <n>", "threads (default: one for each core, up to 4)").argParser(
    wholeNumber(1),
  );

export const withLoadFlags = (command: Command, backends: readonly string[]): Command =>
  command
    .addOption(backendFlag(backends))
    .addOption(
      choice("--resize <which>", "the dimensions that an input may change", ["dynamic", "any"]),
    );

/** A command that runs one model on input files. */
export const runningCommand = (name: string, description: string): Command =>
  withLoadFlags(modelCommand(name, description), BACKENDS)
    .hook("preAction", async (command) => {
      const { backend, against } = command.opts<Record<string, unknown>>();
      if ([backend, against].includes("webgpu")) await startWebGpu();
    })
    .argument("<model>", "a .tflite or .task file, or its URL")
    .argument(
      "[inputs...]",
      "JPEG, PNG, WebP, WAV, .npy or JSON files, in order or as NAME=FILE; random if there are none",
    )
    .addOption(threadsFlag())
    .optionsGroup("Input options:")
    .addOption(
      choice("--values <kind>", "whether a file has real numbers, or a quantised input's own", [
        "real",
        "stored",
      ]),
    )
    .addOption(
      choice("--fit <how>", "how a picture meets the input's proportions", [
        "fill",
        "contain",
        "cover",
      ]),
    )
    .option("--range <low,high>", "what a picture's 0 and 255 become", numberList)
    .option("--mean <numbers>", "values become (value - mean) / std, after any --range", numberList)
    .option("--std <numbers>", "see --mean", numberList)
    .option(
      "--background <r,g,b>",
      "shows through a picture, and pads it (default: 0,0,0)",
      numberList,
    )
    .option(
      "--sample-rate <hz>",
      "the rate of sound that the model takes",
      wholeNumber(...SAMPLE_RATES),
    )
    .option("--log-mel", "give the model a sound's log-mel spectrogram, as Whisper takes it")
    .option("--seed <n>", "of random inputs", wholeNumber(0), 1)
    .option(
      "--dynamic-size <n>",
      "of random inputs' dynamic dimensions, but the batch",
      wholeNumber(1),
      1,
    )
    .optionsGroup("Options:");
