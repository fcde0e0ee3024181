// npm test [-- --full]: every suite. One that fails does not stop the others.
import { parseArgs } from "node:util";
import { findChromium } from "./lib/browser.mjs";
import { main, run, ToolError } from "./lib/process.mjs";

const { values: flags } = parseArgs({ options: { full: { type: "boolean", default: false } } });

/** Each is an npm script and its arguments. */
const SUITES = [
  ["test:cpp", "--on", "native"],
  ["test:cpp", "--on", "simd"],
  ["test:cpp", "--on", "relaxed"],
  ["fuzz", "replay", "--on", "native,simd", "--mutants", "2"],
  ["test:js"],
  ["docs:operators", "--check"],
];

/** Too slow for every change. */
const FULL_SUITES = [
  ["test:cpp", "--each-target", "tests/kernels"],
  ["test:cpp", "--on", "tsan"],
  ["test:js", "--testMatch", "**/*.slow.mjs"],
  ["test:packaging"],
];

await main(async () => {
  // Says so now, and not after minutes of compiling.
  findChromium();

  /** @type {string[]} */
  const failed = [];
  for (const [script, ...args] of flags.full ? [...SUITES, ...FULL_SUITES] : SUITES) {
    await run("npm", ["run", "--silent", script, "--", ...args]).catch(() =>
      failed.push([script, ...args].join(" ")),
    );
  }
  if (failed.length > 0) throw new ToolError(`These failed: ${failed.join(", ")}`);
  console.error("Every suite passed");
});
