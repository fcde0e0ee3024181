import { spawn } from "node:child_process";
import { on } from "node:events";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";

const servers = [];
afterAll(() => servers.forEach((server) => server.kill()));

/** Starts a server that lasts for the test file, and resolves to the origin that it prints. */
export async function spawnServer(program, args, options) {
  const server = spawn(program, args, { ...options, stdio: ["pipe", "pipe", "inherit"] });
  servers.push(server);
  for await (const [line] of on(createInterface(server.stdout), "line", { close: ["close"] })) {
    const [origin] = stripVTControlCharacters(line).match(/http:\/\/127\.0\.0\.1:\d+/) ?? [];
    if (origin) return origin;
  }
  throw new Error(`${program} ended before it was listening`);
}
