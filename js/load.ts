import { abortable, abortError, checkSignal, ignore } from "./abort.js";
import { FlatrunError, wrapError } from "./errors.js";
import { LoadedModel } from "./model.js";
import { customOpsOf, settingsOf } from "./options.js";
import { Interpreter } from "./runtime/interpreter.js";
import { acquireRuntime } from "./runtime/lease.js";
import { ModelFile } from "./runtime/model-file.js";
import { nameOf } from "./source.js";
import { openFiles, transferFiles } from "./transfer.js";
import type { LoadOptions, Model, Source } from "./types.js";

async function loadUntil(
  signal: AbortSignal,
  source: Source,
  options: LoadOptions,
): Promise<Model> {
  const settings = settingsOf(options);
  // The binary, the model's files and the workers all load side by side.
  const leasing = acquireRuntime();
  let file: ModelFile | undefined;
  try {
    const opening = openFiles(
      [["", source], ...Object.entries(options.externalWeights ?? {})],
      signal,
    );
    const starting = leasing.then(({ runtime }) => runtime.startThreads(settings.threads));
    starting.catch(ignore);
    const [lease, files, customOps] = await abortable(
      Promise.all([leasing, opening, customOpsOf(options)]),
      signal,
    );

    const maxBytes = settings.maxMemoryBytes;
    file = new ModelFile(lease.runtime, maxBytes);
    const onProgress = options.onProgress?.bind(options);
    await abortable(transferFiles(files, file, { signal, maxBytes, onProgress }), signal);
    const description = file.read();
    for (const name of customOps.keys()) file.addCustomOp(name);
    const threads = await abortable(starting, signal);
    const interpreter = Interpreter.create(lease, file, { ...settings, threads, customOps });
    return new LoadedModel(interpreter, description, settings.allowsSync);
  } finally {
    file?.free();
    void leasing.then((lease) => lease.release(), ignore);
  }
}

/** Loads a .tflite model. It never keeps, changes or detaches the caller's bytes. */
export async function load(source: Source, options?: LoadOptions): Promise<Model> {
  const caller = checkSignal(options?.signal);
  const loading = new AbortController();
  const abort = (): void => loading.abort(caller?.reason);
  try {
    if (caller?.aborted) throw abortError(caller);
    caller?.addEventListener("abort", abort);
    return await loadUntil(loading.signal, source, options ?? {});
  } catch (thrown) {
    // Ends the downloads that are still under way.
    abort();
    const error = wrapError("internal", "flatrun failed", thrown);
    if (!["invalid_model", "unsupported", "limit"].includes(error.code)) throw error;
    const advice = error.message.includes("needs operators")
      ? ". Custom and Flex operators can be supplied as customOps"
      : "";
    throw new FlatrunError(
      error.code,
      `Could not load ${nameOf(source)}: ${error.message}${advice}`,
    );
  } finally {
    caller?.removeEventListener("abort", abort);
  }
}
