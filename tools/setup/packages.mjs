// Installs the npm packages unless they are there. It runs before every other script, so it can
// import none of them.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { main, ROOT, run } from "../lib/process.mjs";

/**
 * @param {string} folder
 * @returns {{ version?: string, dependencies?: object, devDependencies?: object }}
 */
function manifest(folder) {
  const file = join(ROOT, folder, "package.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
}

await main(async () => {
  const { dependencies, devDependencies } = manifest(".");
  const pins = Object.entries({ ...dependencies, ...devDependencies });
  if (pins.every(([name, pin]) => manifest(`node_modules/${name}`).version === pin)) return;
  console.error("Installing the npm packages");
  // Our own `prepare` script is a build, which starts here.
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  await run("npm", ["install", "--include=dev", ...flags]);
});
