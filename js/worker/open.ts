import { platform } from "#platform";
import { abortable, ignore } from "../abort.js";
import type { Engine } from "../engine.js";
import { invalidInput, kindOf } from "../errors.js";
import { findAddon } from "../native/addon.js";
import { compiledBinary } from "../runtime/assets.js";
import type { Description } from "../binding/binding.js";
import { type OpenFile, openFiles, progressReporter, sourcesOf } from "../transfer.js";
import type { Source } from "../types.js";
import { WorkerHost } from "./host.js";
import { Link } from "./link.js";
import { sendFile } from "./pipe.js";
import { type Answer, entriesOf, type Opening, type WorkerOptions } from "./protocol.js";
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
async function sendFiles(
  files: readonly OpenFile[],
  options: WorkerOptions & { signal: AbortSignal },
  open: (piped: Opening["files"], copies?: () => Opening["files"]) => Promise<Answer>,
): Promise<Answer> {
  const { signal, onProgress } = options;
  const advance = progressReporter(onProgress, files);
  // The browser holds a Blob outside the page's memory, and may move it to disk.
  const kept = platform.canShareMemory() ? undefined : files.map((): Blob[] => []);
  const copies =
    kept && ((): Opening["files"] => files.map(({ name }, i) => [name, new Blob(kept[i])]));
  const ports: MessagePort[] = [];
  const sending = new Promise<Answer>((resolve, onError) => {
    const piped = files.map((file, index): Opening["files"][number] => {
      const onPiece = (piece: Uint8Array<ArrayBuffer>): void => {
        signal.throwIfAborted();
        kept?.[index].push(new Blob([piece]));
        advance(piece.length);
      };
      const [sent, port] = sendFile(file, { onPiece, onError });
      ports.push(port);
      if (
        IS_NODE &&
        options.backend === "native" &&
        "chunks" in file.content &&
        file.content.local
      ) {
        // The worker maps it, and asks for no piece.
        sent.local = file.content.local;
        advance(sent.size!);
      }
      return [file.name, sent];
    });
    open(piped, copies).then(resolve, onError);
  });
  return abortable(sending, signal).finally(() => ports.forEach((port) => port.close()));
}

export async function openInWorker(
  signal: AbortSignal,
  source: Source,
  options: WorkerOptions,
): Promise<[Engine, Description]> {
  const sent = optionsToSend(options);
  const starting = Link.start();
  try {
    const [link, binary, opened] = await abortable(
      Promise.all([
        starting,
        IS_NODE && options.backend === "native" ? findAddon() : compiledBinary(),
        openFiles(sourcesOf(source, options), signal, options.cache),
      ]),
      signal,
    );
    const host = new WorkerHost(link);
    const engine = new RemoteEngine(host);
    const answer = await sendFiles(opened, { ...options, signal }, (files, copies) =>
      host.open(engine.id, { binary, files, ...sent }, copies),
    );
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
