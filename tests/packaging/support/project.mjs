// Runs programs in the project that install.mjs has made.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { spawnServer } from "../../browser/support/server.mjs";

export const inProject = (...path) => join(process.env.FLATRUN_TEST_PROJECT, ...path);

/** The path of a file of one of the pinned tools. */
export const tool = (path) => inProject("../node_modules", path);

const env = {
  ...process.env,
  // Jest sets it to "test", which bundlers would obey.
  NODE_ENV: undefined,
  NEXT_TELEMETRY_DISABLED: "1",
  DENO_NO_UPDATE_CHECK: "1",
  DO_NOT_TRACK: "1",
};

/** Resolves to `{ stdout, stderr }` once the program has ended by itself, and with success. */
export async function execute(folder, program, ...args) {
  try {
    return await promisify(execFile)(program, args, { cwd: inProject(folder), env });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

export const startServer = (folder, program, ...args) =>
  spawnServer(program, args, { cwd: inProject(folder), env });
