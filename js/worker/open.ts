import { abortable, ignore } from "../abort.js";
import type { Engine } from "../engine.js";
import { invalidInput, kindOf } from "../errors.js";
import { settingsOf } from "../options.js";
import { compiledBinary } from "../runtime/assets.js";
import type { Description } from "../binding/binding.js";
import { readFiles, sourcesOf } from "../transfer.js";
import type { Source } from "../types.js";
import { WorkerHost } from "./host.js";
import { Link } from "./link.js";
import { entriesOf, type Opening, type WorkerOptions } from "./protocol.js";
import { RemoteEngine } from "./remote-engine.js";

function optionsToSend(options: WorkerOptions): Pick<Opening, "options" | "customOpsUrl"> {
  const { customOps = {}, webgpu } = options;
  if (webgpu?.device) throw invalidInput("A device cannot be sent to a worker, which gets its own");
  const isUrl = kindOf(customOps) === "URL";
  if (!isUrl && Object.keys(customOps).length > 0) {
    throw invalidInput(
      "Functions cannot be sent to a worker: customOps must be the URL of a module that " +
        "default-exports them",
    );
  }
  const unsent = {
    customOps: undefined,
    externalWeights: undefined,
    signal: undefined,
    onProgress: undefined,
  };
  return {
    options: { ...options, ...unsent },
    customOpsUrl: isUrl ? (customOps as URL).href : undefined,
  };
}

/** The files are read on this thread, where their URLs, streams and progress belong. */
export async function openInWorker(
  signal: AbortSignal,
  source: Source,
  options: WorkerOptions,
): Promise<[Engine, Description]> {
  const maxBytes = settingsOf(options).maxMemoryBytes;
  const sent = optionsToSend(options);
  const { onProgress } = options;
  const starting = Link.start();
  try {
    const reading = readFiles(sourcesOf(source, options), { signal, maxBytes, onProgress });
    const [link, binary, files] = await abortable(
      Promise.all([starting, compiledBinary(), reading]),
      signal,
    );
    const host = new WorkerHost(link);
    const engine = new RemoteEngine(host);
    const answer = await abortable(host.open(engine.id, { binary, files, ...sent }), signal);
    const description = engine.receive<Description>(answer);
    host.hasState = description.hasState;
    engine.entries = entriesOf(description);
    // A clone gains a prototype.
    if (description.metadata) Object.setPrototypeOf(description.metadata.files, null);
    return [engine, description];
  } catch (error) {
    void starting.then((link) => link.end(), ignore);
    throw error;
  }
}
