import { abortable } from "../abort.js";
import { attemptLoad } from "../attempt.js";
import type { FlatrunError } from "../errors.js";
import { load } from "../index.js";
import { DECODER } from "../packed/litertlm.js";
import { reportingWhenReady } from "../transfer.js";
import type { LoadOptions, Model, Source } from "../types.js";
import { checkModelOptions } from "./arguments.js";
import { ChatFormat } from "./chat/format.js";
import { unsupported } from "./errors.js";
import { type GraphName, readLanguageModel } from "./files/read.js";
import { Decoder, type Graphs } from "./graphs/decoder.js";
import { layoutOf, OPEN_AXES } from "./graphs/layout.js";
import { disposeAll, LoadedLanguageModel } from "./model.js";
import type { LanguageModel, LanguageModelOptions } from "./types.js";

function loadGraph(name: GraphName, source: Source, options: LoadOptions): Promise<Model> {
  const common = { ...options, onProgress: undefined, entry: undefined, intermediates: false };
  if (name !== DECODER) {
    // An embedder is a look-up, which gains nothing from threads or a GPU.
    const { backend: given } = options;
    const backend = given === "reference" || given === "native" ? given : "cpu";
    // With `openAxes` it shares the decoder's heap, even if it comes first in the file.
    const own = {
      backend,
      threads: 1,
      carry: undefined,
      externalWeights: {},
      openAxes: [],
    } as const;
    return load(source, { ...common, ...own });
  }
  const own = { ...common, carry: "matching", openAxes: OPEN_AXES } as const;
  return load(source, own).catch((error: FlatrunError) => {
    if (!error.message.startsWith("carry: ")) throw error;
    throw unsupported(`its signatures do not share one cache (${error.message})`);
  });
}

async function assemble(
  source: Source,
  options: LanguageModelOptions & { signal: AbortSignal },
  graphs: Partial<Graphs>,
): Promise<LanguageModel> {
  const contents = await readLanguageModel(source, options, async (name, file) => {
    graphs[name] = await loadGraph(name, file, options);
  });
  const settings = {
    ...contents.settings,
    template: options.chatTemplate ?? contents.settings.template,
  };
  const layout = layoutOf(graphs.prefill_decode!, contents.slidingWindow);
  const format = new ChatFormat(contents.tokenizer, settings);
  const { pad = 0 } = format;
  const decoder = new Decoder(
    graphs as Graphs,
    layout,
    pad >= 0 && pad < layout.vocabulary ? pad : 0,
  );
  await decoder.tryPadding();
  const lengths = [layout.cacheLength, settings.contextLength, options.contextLength];
  const contextLength = Math.min(...lengths.map((length) => length ?? Infinity));
  return new LoadedLanguageModel(decoder, {
    format,
    settings,
    contextLength,
    hasOwnHeaps: Boolean(options.worker) || options.backend === "native",
  });
}

/** Loads a .litertlm or .task bundle, or a bare .tflite file with a `tokenizer`. */
export async function loadLanguageModel(
  source: Source,
  options?: LanguageModelOptions,
): Promise<LanguageModel> {
  return reportingWhenReady(checkModelOptions(options), (checked) => open(source, checked));
}

function open(source: Source, checked: LanguageModelOptions): Promise<LanguageModel> {
  return attemptLoad(source, checked.signal, async (signal) => {
    const graphs: Partial<Graphs> = {};
    const assembling = assemble(source, { ...checked, signal }, graphs);
    try {
      return await abortable(assembling, signal);
    } catch (error) {
      const dispose = (): void => disposeAll(graphs);
      dispose();
      // A graph may finish loading just after an abort.
      assembling.then(dispose, dispose);
      throw error;
    }
  });
}
