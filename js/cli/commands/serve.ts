import { once } from "node:events";
import { parse } from "node:path";
import { invalidInput, quote, wrapError } from "../../errors.js";
import { sizesOf } from "../../node/pool.js";
import { EXIT } from "../exit.js";
import {
  CPU_BACKENDS,
  type LoadFlags,
  modelCommand,
  wholeNumber,
  withLoadFlags,
} from "../flags.js";
import { createApp } from "../server/app.js";
import { Listener } from "../server/listener.js";
import { exitAfterLog, startLog } from "../server/log.js";
import { keepMemoryLow } from "../server/memory.js";
import { ServedModel } from "../server/model.js";
import { note, report, withProgress } from "../terminal.js";

const PENDING_BYTES_PER_WORKER = 32 << 20;
/** The end of the grace period is left for the process to exit in. */
const EXIT_MS = 200;

interface Flags extends LoadFlags {
  backend: (typeof CPU_BACKENDS)[number];
  host: string;
  port: number;
  workers?: number;
  maxQueue: number;
  maxBodyBytes: number;
  maxPendingBytes?: number;
  maxMemoryBytes?: number;
  timeoutMs: number;
  graceMs: number;
  independentRuns?: boolean;
}

function pathsByName(paths: string[]): Map<string, string> {
  const byName = new Map<string, string>();
  for (const path of paths) {
    const { name } = parse(/^https?:/i.test(path) ? path.replace(/[?#].*/, "") : path);
    if (byName.has(name))
      throw invalidInput(`Two models would be named ${quote(name)}: rename a file`);
    byName.set(name, path);
  }
  return byName;
}

function openModel(path: string, flags: Flags): Promise<ServedModel> {
  const {
    workers: size,
    maxQueue,
    maxMemoryBytes,
    backend,
    resize,
    entry,
    independentRuns,
  } = flags;
  const options = { size, maxQueue, maxMemoryBytes, backend, resize, entry, independentRuns };
  return withProgress("Loading", (onProgress) =>
    ServedModel.open(path, { ...options, onProgress }),
  );
}

/** After the first signal, a second has its usual effect. */
function untilSignalled(): AbortSignal {
  const stopping = new AbortController();
  const stop = (): void => {
    process.off("SIGTERM", stop).off("SIGINT", stop);
    stopping.abort();
  };
  process.on("SIGTERM", stop).on("SIGINT", stop);
  return stopping.signal;
}

async function serve(paths: string[], flags: Flags): Promise<void> {
  const { host, port, maxBodyBytes, timeoutMs, graceMs } = flags;
  const served = new Map<string, ServedModel>();
  for (const [name, path] of pathsByName(paths)) served.set(name, await openModel(path, flags));
  keepMemoryLow();

  const stopping = untilSignalled();
  const stopped = once(stopping, "abort");
  const workers = sizesOf({ size: flags.workers }).size;
  const { maxPendingBytes = Math.max(workers, 2) * PENDING_BYTES_PER_WORKER } = flags;
  const maxWaiting = flags.maxQueue * served.size;
  const limits = { workers, maxBodyBytes, maxPendingBytes, maxWaiting, timeoutMs };
  const listener = new Listener(createApp(served, { ...limits, log: startLog(flags), stopping }));
  const url = await listener.listen(port, host).catch((error: unknown) => {
    throw wrapError("fetch", `Could not listen on ${quote(host)}, port ${port}`, error);
  });
  const models = [...served.keys()];
  report({ url, models }, flags, () => [`Serving ${models.join(", ")} at ${url}`]);

  await stopped;
  const deadline = performance.now() + graceMs - Math.min(EXIT_MS, graceMs / 4);
  const dropped = await listener.stop(deadline);
  if (dropped > 0) note(`${dropped} request(s) were still unanswered after ${graceMs} ms`);
  await exitAfterLog(dropped > 0 ? EXIT.run : EXIT.ok, deadline);
}

export const serveCommand = withLoadFlags(
  modelCommand("serve", "serve models by the Open Inference Protocol, over HTTP"),
  CPU_BACKENDS,
)
  .argument("<models...>", "a model's name is its file's, less the extension")
  .option("--port <n>", "0 picks a free one", wholeNumber(0, 65535), 8000)
  .option("--host <address>", "0.0.0.0 lets other machines in", "127.0.0.1")
  .option("--workers <n>", "threads for each model (default: one for each core)", wholeNumber(1))
  .option(
    "--max-queue <n>",
    "requests that may wait for each model; more get 503",
    wholeNumber(0),
    128,
  )
  .option("--max-body-bytes <n>", "a larger request gets 413", wholeNumber(1), 32 << 20)
  .option(
    "--max-pending-bytes <n>",
    "of requests, and again of answers, held at once; more wait (default: 32 MiB a worker, from 64 MiB)",
    wholeNumber(1, Number.MAX_SAFE_INTEGER),
  )
  .option(
    "--max-memory-bytes <n>",
    "for each worker; a request that needs more gets 400 (default: the model's needs, and 384 MiB)",
    wholeNumber(1, 2 ** 32),
  )
  .option("--timeout-ms <n>", "a longer run is stopped, and gets 504", wholeNumber(1), 20_000)
  .option(
    "--grace-ms <n>",
    "how long accepted requests may take after SIGTERM",
    wholeNumber(0),
    25_000,
  )
  .option("--independent-runs", "take a streaming model, and start each run from fresh state")
  .action(serve);
