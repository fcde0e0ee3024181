import { abortable, ignore } from "./abort.js";
import { attemptLoad } from "./attempt.js";
import { startBackend } from "./backend.js";
import { takeCarried } from "./carry.js";
import { makeRoom } from "./collector.js";
import type { Engine } from "./engine.js";
import { LoadedModel } from "./model.js";
import { NativeReader } from "./native/reader.js";
import { keepLongestCache, openAxes } from "./open-axes.js";
import { allowsSync, checkLoadOptions, customOpsOf, settingsOf } from "./options.js";
import { chooseModel } from "./packed/bundle.js";
import { type Description, HEAP_BYTES } from "./binding/binding.js";
import { ModelReader } from "./runtime/model-reader.js";
import { openFiles, reportingWhenReady, sourcesOf, transferFiles } from "./transfer.js";
import type { LoadOptions, Model, Source } from "./types.js";
import { openInWorker } from "./worker/open.js";
import type { WorkerOptions } from "./worker/protocol.js";

/** Prepares a model on this thread. */
export async function openEngine(
  signal: AbortSignal,
  source: Source,
  options: WorkerOptions,
): Promise<[Engine, Description]> {
  const settings = settingsOf(options);
  const maxBytes = settings.maxMemoryBytes;
  // The binary, the model's files and the workers all load side by side.
  const reader =
    IS_NODE && options.backend === "native"
      ? new NativeReader(maxBytes, options.worker)
      : new ModelReader(signal, maxBytes, Boolean(options.openAxes));
  const prepare =
    IS_NODE && reader instanceof NativeReader ? reader.prepare : startBackend(options, signal);
  try {
    const opening = openFiles(sourcesOf(source, options), signal, options.cache);
    const starting = reader.binding();
    starting.then((binding) => binding.startThreads(settings.threads)).catch(ignore);
    const [, files, customOps] = await abortable(
      Promise.all([starting, opening, customOpsOf(options)]),
      signal,
    );
    if (IS_NODE && reader instanceof NativeReader) reader.mapLocalFiles(files);

    const { entry, intermediates, onProgress } = options;
    const unpack = (bytes: Uint8Array) => chooseModel(bytes, entry, maxBytes);
    // The addon's cap may be higher than a download's.
    const transfer = {
      signal,
      maxBytes: IS_NODE ? Math.min(maxBytes, HEAP_BYTES) : maxBytes,
      onProgress,
      unpack,
    };
    const { binding, file, description } = await reader.read(
      (target) => abortable(transferFiles(files, target, transfer), signal),
      [...customOps.keys()],
    );
    if (options.openAxes) keepLongestCache(description);
    const carried = takeCarried(description, options.carry);
    if (options.openAxes && settings.backend !== "reference") {
      openAxes(file.handle, description, carried, options.openAxes);
    }
    if (intermediates) {
      const { main } = description;
      const { inputs, outputs } = file.handle.exposeIntermediates(intermediates === "isolated");
      main.inputs = [...main.inputs, ...inputs];
      main.outputs = [...main.outputs, ...outputs];
    }
    const threads = await abortable(binding.startThreads(settings.threads), signal);
    const engine = await prepare(file.handle, { ...settings, threads, customOps, carried });
    return [engine, description];
  } finally {
    reader.close();
  }
}

/** Loads a .tflite file, or one of a bundle. It never keeps, changes or detaches the caller's bytes. */
export async function load(source: Source, options?: LoadOptions): Promise<Model> {
  return reportingWhenReady(checkLoadOptions(options), (checked) =>
    attemptLoad(source, checked.signal, async (signal) => {
      await makeRoom();
      const open = checked.worker ? openInWorker : openEngine;
      const [engine, description] = await open(signal, source, checked);
      return new LoadedModel(engine, description, allowsSync(checked));
    }),
  );
}
