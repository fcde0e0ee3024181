import { abortable, ignore } from "./abort.js";
import { attemptLoad } from "./attempt.js";
import { startBackend } from "./backend.js";
import { makeRoom } from "./collector.js";
import type { Engine } from "./engine.js";
import { LoadedModel } from "./model.js";
import { allowsSync, checkLoadOptions, customOpsOf, settingsOf } from "./options.js";
import { chooseModel } from "./packed/bundle.js";
import { Interpreter } from "./runtime/interpreter.js";
import { acquireRuntime } from "./runtime/lease.js";
import { type Description, ModelFile } from "./runtime/model-file.js";
import { openFiles, sourcesOf, transferFiles } from "./transfer.js";
import type { LoadOptions, Model, Source } from "./types.js";
import { openInWorker } from "./worker/open.js";

/** Prepares a model on this thread. */
export async function openEngine(
  signal: AbortSignal,
  source: Source,
  options: LoadOptions,
): Promise<[Engine, Description]> {
  const settings = settingsOf(options);
  // The binary, the model's files and the workers all load side by side.
  const leasing = acquireRuntime();
  const prepare = startBackend(options, signal);
  let file: ModelFile | undefined;
  try {
    const opening = openFiles(sourcesOf(source, options), signal);
    const starting = leasing.then(({ runtime }) => runtime.startThreads(settings.threads));
    starting.catch(ignore);
    const [lease, files, customOps] = await abortable(
      Promise.all([leasing, opening, customOpsOf(options)]),
      signal,
    );

    const maxBytes = settings.maxMemoryBytes;
    file = new ModelFile(lease.runtime, maxBytes);
    const { entry, intermediates, onProgress } = options;
    const unpack = (bytes: Uint8Array) => chooseModel(bytes, entry, maxBytes);
    await abortable(transferFiles(files, file, { signal, maxBytes, onProgress, unpack }), signal);
    const description = await file.read();
    if (intermediates) file.exposeIntermediates(description.main, intermediates === "isolated");
    for (const name of customOps.keys()) file.addCustomOp(name);
    const threads = await abortable(starting, signal);
    const engine = await prepare({
      runtime: lease.runtime,
      file,
      maxMemoryBytes: maxBytes,
      create: (gpu) =>
        Interpreter.create(lease, file!, { ...settings, threads, customOps, ...gpu }),
    });
    return [engine, description];
  } finally {
    file?.free();
    void leasing.then((lease) => lease.release(), ignore);
  }
}

/** Loads a .tflite or .task file. It never keeps, changes or detaches the caller's bytes. */
export async function load(source: Source, options?: LoadOptions): Promise<Model> {
  const checked = checkLoadOptions(options);
  return attemptLoad(source, checked.signal, async (signal) => {
    await makeRoom();
    const open = checked.worker ? openInWorker : openEngine;
    const [engine, description] = await open(signal, source, checked);
    return new LoadedModel(engine, description, allowsSync(checked));
  });
}
