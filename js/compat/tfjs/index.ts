// flatrun/tfjs: the model runner of @tensorflow/tfjs-tflite. docs/migrating.md lists what differs.
import * as tf from "@tensorflow/tfjs-core";
import { invalidInput, quote } from "../../errors.js";
import { type Input, load, type Model, type Source, type TensorInfo } from "../../index.js";
import { threadsFrom } from "../threads.js";
import { describe, toInput, toTensor } from "./tensors.js";

export interface TFLiteWebModelRunnerOptions {
  numThreads?: number;
  /** Each `predict` then runs twice: once more on a fork, to time its nodes. */
  enableProfiling?: boolean;
  /** Ignored: every node is timed. */
  maxProfilingBufferEntries?: number;
}

export interface ProfileItem {
  nodeType: string;
  nodeName: string;
  nodeExecMs: number;
}

type Tensors = tf.Tensor | tf.Tensor[] | tf.NamedTensorMap;

function infoNamed(infos: readonly TensorInfo[], name: string): TensorInfo {
  const info = infos.find((info) => info.name === name);
  if (info) return info;
  const names = infos.map((info) => quote(info.name)).join(", ");
  throw invalidInput(`${quote(name)} is not one of ${names}`);
}

export class TFLiteModel implements tf.InferenceModel {
  readonly #model: Model;
  readonly #profiled: Model | undefined;
  #profile: ProfileItem[] = [];

  /** Takes ownership of the models. */
  constructor(model: Model, profiled?: Model) {
    this.#model = model;
    this.#profiled = profiled;
  }

  get inputs(): tf.ModelTensorInfo[] {
    return this.#model.inputs.map(describe);
  }

  get outputs(): tf.ModelTensorInfo[] {
    return this.#model.outputs.map(describe);
  }

  /** Gives the only output, or else all of them by name. */
  predict(inputs: Tensors, config?: tf.ModelPredictConfig): Tensors;
  predict(inputs: Tensors): Tensors {
    const infos = this.#model.outputs;
    const outputs = this.#run(inputs, infos);
    if (outputs.length === 1) return outputs[0];
    return Object.fromEntries(infos.map(({ name }, i) => [name, outputs[i]]));
  }

  execute(inputs: Tensors, names: string | string[]): tf.Tensor | tf.Tensor[] {
    const wanted = [names].flat().map((name) => infoNamed(this.#model.outputs, name));
    const outputs = this.#run(inputs, wanted);
    return Array.isArray(names) ? outputs : outputs[0];
  }

  /** Of the latest run, if the model was loaded with `enableProfiling`. */
  getProfilingResults(): ProfileItem[] {
    return this.#profile;
  }

  getProfilingSummary(): string {
    const line = ({ nodeType, nodeName, nodeExecMs }: ProfileItem): string =>
      `${nodeName}\t${nodeType}\t${nodeExecMs.toFixed(3)} ms\n`;
    return this.#profile.map(line).join("");
  }

  /** Frees it at once. A forgotten model is freed after garbage collection. */
  dispose(): void {
    this.#model.dispose();
    this.#profiled?.dispose();
  }

  #run(tensors: Tensors, wanted: readonly TensorInfo[]): tf.Tensor[] {
    const inputs = this.#inputsFrom(tensors);
    const outputs = this.#model.runSync(inputs);
    this.#profile = (this.#profiled?.profileSync(inputs) ?? []).map(({ node, op, ms }) => ({
      nodeType: op,
      nodeName: `node ${node}`,
      nodeExecMs: ms,
    }));
    // Within `tidy`, an output that cannot be converted leaves none of the others behind.
    return tf.tidy(() =>
      wanted.map((info) => toTensor(outputs[this.#model.outputs.indexOf(info)], info)),
    );
  }

  #inputsFrom(tensors: Tensors): Input[] {
    const infos = this.#model.inputs;
    if (tensors instanceof tf.Tensor || Array.isArray(tensors)) {
      const list = [tensors].flat();
      if (list.length === infos.length) return infos.map((info, i) => toInput(list[i], info));
      throw invalidInput(`The model takes ${infos.length} input(s), but was given ${list.length}`);
    }
    for (const name of Object.keys(tensors ?? {})) infoNamed(infos, name);
    return infos.map((info) => toInput(tensors?.[info.name], info));
  }
}

export async function loadTFLiteModel(
  source: Source,
  options?: TFLiteWebModelRunnerOptions,
): Promise<TFLiteModel> {
  const model = await load(source, { backend: "cpu", threads: threadsFrom(options?.numThreads) });
  return new TFLiteModel(model, options?.enableProfiling ? await model.fork() : undefined);
}

/** Does nothing, since flatrun finds its own files. */
export const setWasmPath: (path: string) => void = () => {};
