// The log on standard output. A reader that stops can neither hold the server up nor make it grow.
import { setImmediate, setTimeout } from "node:timers/promises";
import { quote } from "../../errors.js";
import { report } from "../terminal.js";
import type { Log, LogEntry } from "./monitoring.js";

/** Past this, lines are dropped. */
const MAX_UNREAD_BYTES = 1 << 22;
const LAST_LINES_MS = 1000;

interface Terminal {
  _handle: { setBlocking(blocks: boolean): void };
}

const logLine = ({ time, method, path, status, ms, id, error }: LogEntry): string[] => [
  [time, method, path, status, `${ms} ms`, id && `id ${quote(id)}`, error]
    .filter(Boolean)
    .join(" "),
];

export function startLog(flags: { json?: boolean }): Log {
  // Node waits for a terminal to take each write, for ever after Ctrl-S, and has no public switch.
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.isTTY) (stream as unknown as Terminal)._handle.setBlocking(false);
  }
  return (entry) => {
    if (process.stdout.writableLength > MAX_UNREAD_BYTES) return false;
    report(entry, flags, logLine);
    return true;
  };
}

/** By itself the process would last until all of its output was read. */
export async function exitAfterLog(code: number, deadline: number): Promise<never> {
  // The requests that were dropped are logged as their sockets close.
  await setImmediate();
  await setImmediate();
  const written = [process.stdout, process.stderr].map(
    (stream) => new Promise((resolve) => stream.write("", resolve)),
  );
  const patience = Math.max(Math.min(LAST_LINES_MS, deadline - performance.now()), 1);
  await Promise.race([Promise.all(written), setTimeout(patience)]);
  process.exit(code);
}
