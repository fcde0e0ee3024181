import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT } from "../../../tools/lib/process.mjs";
import { folder } from "../../js/support/scripts.mjs";

const COMMAND = join(ROOT, "dist/flatrun-cli.cjs");

/** Runs the command to its end, in the folder that `saved` writes to. */
export const flatrun = (...args) => flatrunFed("", ...args);

/** The same, with this standard input. */
export function flatrunFed(input, ...args) {
  return new Promise((resolve) => {
    execFile(process.execPath, [COMMAND, ...args], { cwd: folder }, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr }),
    ).stdin.end(input);
  });
}

/** Resolves to what it prints with --json, if it exits with `status`. */
export async function flatrunJson(args, status = 0) {
  const result = await flatrun(...args, "--json");
  expect(result).toMatchObject({ status, stderr: result.stderr });
  return JSON.parse(result.stdout);
}

const servers = [];
afterAll(() => servers.forEach((child) => child.kill("SIGKILL")));

/** Starts `flatrun serve` on a free port of loopback. `log` fills with its entries. */
export async function startServer(...args) {
  const child = spawn(process.execPath, [COMMAND, "serve", "--port", "0", "--json", ...args], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  servers.push(child);
  const exited = once(child, "close").then(([status]) => status);
  const lines = createInterface({ input: child.stdout });
  const { url, error } = JSON.parse((await once(lines, "line"))[0]);
  expect(error).toBeUndefined();
  const log = [];
  lines.on("line", (line) => log.push(JSON.parse(line)));
  return { url, log, lines, child, exited };
}
