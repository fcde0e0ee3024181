#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { wrapError } from "../errors.js";
import { inTermsOfFlags } from "./advice.js";
import { benchCommand } from "./commands/bench.js";
import { chatCommand } from "./commands/chat.js";
import { compareCommand } from "./commands/compare.js";
import { inspectCommand } from "./commands/inspect.js";
import { runCommand } from "./commands/run.js";
import { serveCommand } from "./commands/serve.js";
import { EXIT, EXIT_BY_ERROR, EXIT_HELP } from "./exit.js";
import { exitIfWebGpuIsStarted } from "./gpu.js";
import { note, printJson } from "./terminal.js";
import { VERSION } from "./version.js";

function fail(thrown: unknown): void {
  // Commander has printed its own message, or the help.
  if (thrown instanceof CommanderError) {
    process.exitCode = thrown.exitCode === 0 ? EXIT.ok : EXIT.usage;
    return;
  }
  const error = wrapError("internal", "flatrun failed", thrown);
  const [code, message] = [error.code, inTermsOfFlags(error.message)];
  note(message);
  if (process.argv.includes("--json")) printJson({ error: { code, message } });
  process.exitCode = EXIT_BY_ERROR[code];
}

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const program = new Command("flatrun")
  .description("Inspects, runs, times, compares, serves and talks to TensorFlow Lite models")
  .version(VERSION)
  .addHelpText("afterAll", EXIT_HELP)
  .exitOverride();
const commands = [
  inspectCommand,
  runCommand,
  chatCommand,
  benchCommand,
  compareCommand,
  serveCommand,
];
for (const command of commands) program.addCommand(command.copyInheritedSettings(program));
void program.parseAsync().catch(fail).then(exitIfWebGpuIsStarted);
