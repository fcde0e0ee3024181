import { FlatrunError, invalidInput, kindOf } from "../../errors.js";
import { inspect, load, type LoadOptions, type Source } from "../../index.js";
import { type CompileOptions, loadOptionsFor, withDefaults } from "./compile.js";
import { CompiledModel } from "./compiled-model.js";
import { current, loaded } from "./current.js";
import { Environment } from "./environment.js";

export interface LoadLiteRtOptions {
  /** Whether a model that names no `numThreads` gets more than one. */
  threads?: boolean;
  /** Ignored: GPU and CPU nodes mix without it. */
  jspi?: boolean;
}

type ModelSource = string | URL | Uint8Array | ReadableStreamDefaultReader<Uint8Array>;

function toSource(model: ModelSource): Source {
  if (kindOf(model) !== "ReadableStreamDefaultReader") return model as Source;
  const reader = model as ReadableStreamDefaultReader<Uint8Array>;
  return new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await reader.read();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}

export class LiteRt {
  /** Weak, so that a model which is dropped without `delete` is still freed. */
  readonly #models = new Set<WeakRef<CompiledModel>>();
  readonly #collected = new FinalizationRegistry((held: WeakRef<CompiledModel>) =>
    this.#models.delete(held),
  );
  readonly #threads: number;
  #environment: Environment;

  constructor(environment: Environment, { threads }: LoadLiteRtOptions = {}) {
    this.#environment = environment;
    this.#threads = threads ? -1 : 1;
  }

  getDefaultEnvironment(): Environment {
    return this.#environment;
  }

  setDefaultEnvironment(environment: Environment): void {
    this.#environment = environment;
  }

  getWebGpuDevice(): GPUDevice | null {
    return this.#environment.webGpuDevice;
  }

  setWebGpuDevice(webGpuDevice: GPUDevice): void {
    this.#environment = new Environment({ webGpuDevice });
  }

  async loadAndCompile(
    source: ModelSource,
    options: CompileOptions = {},
    externalWeights?: LoadOptions["externalWeights"],
  ): Promise<CompiledModel> {
    const filled = withDefaults(options, options.environment ?? this.#environment, this.#threads);
    const model = await load(toSource(source), { ...loadOptionsFor(filled), externalWeights });
    filled.cpuOptions.numThreads = model.threads;
    try {
      const compiled = new CompiledModel(model, filled);
      const held = new WeakRef(compiled);
      this.#models.add(held);
      this.#collected.register(compiled, held);
      return compiled;
    } catch (error) {
      model.dispose();
      throw error;
    }
  }

  /** Deletes its models. */
  delete(): void {
    for (const model of this.#models) model.deref()?.delete();
  }
}

let loading: Promise<LiteRt> | undefined;

export const getGlobalLiteRt = (): LiteRt => loaded() as LiteRt;

export const getGlobalLiteRtPromise = (): Promise<LiteRt> | undefined => loading;

export const getWebGpuDevice = (): GPUDevice | null => getGlobalLiteRt().getWebGpuDevice();

export const setWebGpuDevice = (device: GPUDevice): void =>
  getGlobalLiteRt().setWebGpuDevice(device);

/** The path is ignored, since flatrun finds its own files. */
export function loadLiteRt(_path?: string, options?: LoadLiteRtOptions): Promise<LiteRt> {
  if (loading) throw invalidInput("LiteRT is already loading or loaded");
  return (loading = Environment.create().then(
    (environment) => (current.loaded = new LiteRt(environment, options)),
  ));
}

export function unloadLiteRt(): void {
  if (loading && !current.loaded) {
    throw new FlatrunError("busy", "LiteRT is loading: await loadLiteRt() before unloading it");
  }
  if (current.loaded) getGlobalLiteRt().delete();
  loading = current.loaded = undefined;
}

export function loadAndCompile(
  model: ModelSource,
  options?: CompileOptions,
): Promise<CompiledModel> {
  return getGlobalLiteRt().loadAndCompile(model, options);
}

export async function loadModelAndWeights(
  model: Uint8Array,
  weights: ReadableStream<Uint8Array>,
  options?: CompileOptions,
): Promise<CompiledModel> {
  const liteRt = getGlobalLiteRt();
  const { weightsFile } = await inspect(model);
  const files = weightsFile === undefined ? undefined : { [weightsFile]: weights };
  return liteRt.loadAndCompile(model, options, files);
}
