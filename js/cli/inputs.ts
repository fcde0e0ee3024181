// Turns the files on a command line into a model's inputs.
import { invalidInput, quote, quoteAll } from "../errors.js";
import { imageToTensor } from "../index.js";
import { decodeImage, isImage } from "../node/image/decode.js";
import { toFeed } from "../tensors/input.js";
import type { ImageOptions, LoadOptions, Shaped, TensorInfo } from "../types.js";
import { fromFile } from "./files/disk.js";
import { arrayOf, isRecord, readJson } from "./files/json-file.js";
import { isNpy, readNpy } from "./files/npy.js";
import { fitArray, type ValueKind } from "./files/stored.js";
import { isWav, readWav } from "./files/wav.js";
import { fitSound } from "./files/waveform.js";
import { randomInput } from "./random.js";
import { note } from "./terminal.js";

export interface InputFlags extends Omit<ImageOptions, "device">, Pick<LoadOptions, "resize"> {
  values?: ValueKind;
  sampleRate?: number;
  seed: number;
  dynamicSize: number;
}

/** In place of a file. */
const RANDOM = "random";

async function readBinary(file: Buffer, info: TensorInfo, flags: InputFlags): Promise<Shaped> {
  if (isNpy(file)) return fitArray(readNpy(file), info, flags.values);
  if (isWav(file)) return fitSound(readWav(file), info, flags.sampleRate);
  return (await imageToTensor(await decodeImage(file), info, flags)).tensor;
}

/** Gathers one value for each input. */
class InputSet {
  readonly #infos: readonly TensorInfo[];
  readonly #flags: InputFlags;
  readonly #values = new Map<TensorInfo, Shaped>();

  constructor(infos: readonly TensorInfo[], flags: InputFlags) {
    this.#infos = infos;
    this.#flags = flags;
  }

  /** With no input named, the file is for the first that has no value, or it names its own. */
  async add(path: string, named?: TensorInfo): Promise<void> {
    const flags = this.#flags;
    const target = (): TensorInfo =>
      named ?? this.#missing()[0] ?? this.#refuse("There are more files than inputs");
    if (path === RANDOM)
      return this.#set(target(), randomInput(target(), flags.seed, flags.dynamicSize));
    await fromFile(path, async (file) => {
      if (isNpy(file) || isWav(file) || isImage(file)) {
        return this.#set(target(), await readBinary(file, target(), flags));
      }
      const json = readJson(file, "a JPEG, PNG, WebP, WAV or .npy file", this.#infos, flags.values);
      const names = this.#infos.map(({ name }) => name);
      if (named || !isRecord(json, names)) return this.#setJson(target(), json);
      for (const [name, value] of Object.entries(json)) {
        const info =
          this.#infos[names.indexOf(name)] ?? this.#refuse(`There is no input ${quote(name)}`);
        this.#setJson(info, value);
      }
    });
  }

  inOrder(): Shaped[] {
    const missing = this.#missing().at(0);
    if (missing) this.#refuse(`Input ${quote(missing.name)} needs a file, or the word ${RANDOM}`);
    return this.#infos.map((info) => this.#values.get(info)!);
  }

  #missing(): TensorInfo[] {
    return this.#infos.filter((info) => !this.#values.has(info));
  }

  #setJson(info: TensorInfo, json: unknown): void {
    this.#set(info, fitArray(arrayOf(json, info.name), info, this.#flags.values));
  }

  #set(info: TensorInfo, value: Shaped): void {
    if (this.#values.has(info)) throw invalidInput(`Input ${quote(info.name)} is given twice`);
    this.#values.set(info, toFeed(value, info, this.#flags.resize === "any"));
  }

  #refuse(problem: string): never {
    const names = quoteAll(this.#infos.map(({ name }) => name)) || "none";
    throw invalidInput(`${problem}; the inputs are ${names}`);
  }
}

/** Each argument is FILE or NAME=FILE. With none, every input is random. */
export async function readInputs(
  args: readonly string[],
  infos: readonly TensorInfo[],
  flags: InputFlags,
): Promise<Shaped[]> {
  if (args.length === 0 && infos.length > 0)
    note("No input file is given, so the inputs are random");
  const inputs = new InputSet(infos, flags);
  const unnamed = args.length === 0 ? infos.map(() => RANDOM) : [];
  for (const arg of args) {
    const info = infos.find(({ name }) => arg.startsWith(`${name}=`));
    if (info) await inputs.add(arg.slice(info.name.length + 1), info);
    else unnamed.push(arg);
  }
  for (const path of unnamed) await inputs.add(path);
  return inputs.inOrder();
}
