import { once } from "node:events";
import { parse } from "node:path";
import { setFlagsFromString } from "node:v8";
import { invalidInput, quote, wrapError } from "../../errors.js";
import { createPool } from "../../node/pool.js";
import type { Pool } from "../../node/types.js";
import { EXIT } from "../exit.js";
import {
  CPU_BACKENDS,
  type LoadFlags,
  modelCommand,
  wholeNumber,
  withLoadFlags,
} from "../flags.js";
import { createApp } from "../server/app.js";
import { metadataOf } from "../server/datatypes.js";
import { Listener } from "../server/listener.js";
import type { LogEntry } from "../server/monitoring.js";
import { note, report, withProgress } from "../terminal.js";

interface Flags extends LoadFlags {
  backend: (typeof CPU_BACKENDS)[number];
  host: string;
  port: number;
  workers?: number;
  maxQueue: number;
  maxBodyBytes: number;
  maxMemoryBytes?: number;
  timeoutMs: number;
  graceMs: number;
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

async function openPool(path: string, flags: Flags): Promise<Pool> {
  const { workers: size, maxQueue, maxMemoryBytes, backend, resize, entry } = flags;
  const pool = await withProgress("Loading", (onProgress) =>
    createPool(path, {
      size,
      maxQueue,
      maxMemoryBytes,
      backend,
      resize,
      entry,
      onProgress,
    }),
  );
  // A tensor that the protocol cannot carry is refused now, and not at each request.
  metadataOf([...pool.inputs, ...pool.outputs]);
  return pool;
}

const logLine = ({ time, method, path, status, ms, id, error }: LogEntry): string[] => [
  [time, method, path, status, `${ms} ms`, id && `id ${quote(id)}`, error]
    .filter(Boolean)
    .join(" "),
];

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
  // V8 counts request bodies against its small heap, and would collect all of it every few requests.
  setFlagsFromString("--heap-growing-percent=500");
  const pools = new Map<string, Pool>();
  for (const [name, path] of pathsByName(paths)) pools.set(name, await openPool(path, flags));

  const stopping = untilSignalled();
  const stopped = once(stopping, "abort");
  const log = (entry: LogEntry): void => report(entry, flags, logLine);
  const listener = new Listener(createApp(pools, { maxBodyBytes, timeoutMs, log, stopping }));
  const url = await listener.listen(port, host).catch((error: unknown) => {
    throw wrapError("fetch", `Could not listen on ${quote(host)}, port ${port}`, error);
  });
  const models = [...pools.keys()];
  report({ url, models }, flags, () => [`Serving ${models.join(", ")} at ${url}`]);

  await stopped;
  const dropped = await listener.stop(graceMs);
  for (const pool of pools.values()) pool.dispose();
  if (dropped === 0) return;
  note(`${dropped} request(s) were still unanswered after ${graceMs} ms`);
  process.exitCode = EXIT.run;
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
    "--max-memory-bytes <n>",
    "for each worker; a request that needs more gets 400",
    wholeNumber(1, 2 ** 32),
  )
  .option("--timeout-ms <n>", "a longer run is stopped, and gets 504", wholeNumber(1), 20_000)
  .option(
    "--grace-ms <n>",
    "how long accepted requests may take after SIGTERM",
    wholeNumber(0),
    25_000,
  )
  .action(serve);
