// Turns the files on a command line into a model's inputs.
import { invalidInput, quote, quoteAll } from "../errors.js";
import { isNpy, readNpy } from "../files/index.js";
import { fitArray, type ValueKind } from "../files/stored.js";
import { imageToTensor } from "../index.js";
import { decodeImage, isImage } from "../node/image/decode.js";
import { decodeWav, isWav } from "../node/sound/wav.js";
import { toFeed } from "../tensors/input.js";
import type {
  ImageOptions,
  ImageTensor,
  LoadOptions,
  Runner,
  Shaped,
  TensorInfo,
} from "../types.js";
import { fromFile } from "./files/disk.js";
import { arrayOf, isRecord, readJson } from "./files/json-file.js";
import { fitSound, type SoundFlags } from "./files/waveform.js";
import { randomInput } from "./random.js";
import { twinOf } from "./signature.js";
import { note } from "./terminal.js";

export interface InputFlags
  extends Omit<ImageOptions, "device">, Pick<LoadOptions, "resize">, SoundFlags {
  values?: ValueKind;
  seed: number;
  dynamicSize: number;
}

/** In place of a file. */
const RANDOM = "random";

/** Gathers one value for each input. */
class InputSet {
  readonly #infos: readonly TensorInfo[];
  readonly #flags: InputFlags;
  readonly #values = new Map<TensorInfo, Shaped>();
  /** Each input under its own name, and under the signature's. */
  readonly byName = new Map<string, TensorInfo>();
  hasSignatureNames = false;
  /** Of the first picture. */
  toImage: Inputs["toImage"];

  constructor(runner: Runner, flags: InputFlags) {
    this.#infos = runner.inputs;
    this.#flags = flags;
    const byIndex = new Map(runner.inputs.map((info) => [info.index, info]));
    for (const info of runner.inputs) {
      if (!this.byName.has(info.name)) this.byName.set(info.name, info);
    }
    for (const { name, index } of twinOf(runner)?.inputs ?? []) {
      const info = byIndex.get(index);
      if (info && !this.byName.has(name)) this.byName.set(name, info);
    }
  }

  named(name: string): TensorInfo {
    const info = this.byName.get(name) ?? this.#refuse(`There is no input ${quote(name)}`);
    this.hasSignatureNames ||= name !== info.name;
    return info;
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
        return this.#set(target(), await this.#readBinary(file, target()));
      }
      const json = readJson(file, "a JPEG, PNG, WebP, WAV or .npy file", this.#infos, flags.values);
      if (named || !isRecord(json, [...this.byName.keys()])) return this.#setJson(target(), json);
      for (const [name, value] of Object.entries(json)) this.#setJson(this.named(name), value);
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

  async #readBinary(file: Buffer, info: TensorInfo): Promise<Shaped> {
    if (isNpy(file)) return readNpy(file, info, this.#flags);
    if (isWav(file)) return fitSound(decodeWav(file), info, this.#flags);
    const { tensor, toImage } = await imageToTensor(await decodeImage(file), info, this.#flags);
    this.toImage ??= toImage;
    return tensor;
  }

  #setJson(info: TensorInfo, json: unknown): void {
    this.#set(info, fitArray(arrayOf(json, info), info, this.#flags.values));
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

export interface Inputs {
  inputs: Shaped[];
  /** The runner's outputs, under the signature's names if the inputs were. */
  outputs: readonly TensorInfo[];
  /** If an input is a picture. */
  toImage?: ImageTensor["toImage"];
}

/** Each argument is FILE or NAME=FILE. With none, every input is random. */
export async function readInputs(
  args: readonly string[],
  runner: Runner,
  flags: InputFlags,
): Promise<Inputs> {
  if (args.length === 0 && runner.inputs.length > 0)
    note("No input file is given, so the inputs are random");
  const inputs = new InputSet(runner, flags);
  const unnamed = args.length === 0 ? runner.inputs.map(() => RANDOM) : [];
  for (const arg of args) {
    const name = [...inputs.byName.keys()].find((name) => arg.startsWith(`${name}=`));
    if (name === undefined) unnamed.push(arg);
    else await inputs.add(arg.slice(name.length + 1), inputs.named(name));
  }
  for (const path of unnamed) await inputs.add(path);
  const renamed = inputs.hasSignatureNames ? twinOf(runner)!.outputs : [];
  const names = new Map(renamed.map(({ index, name }) => [index, name]));
  const outputs = runner.outputs.map((it) => ({ ...it, name: names.get(it.index) ?? it.name }));
  return { inputs: inputs.inOrder(), outputs, toImage: inputs.toImage };
}
