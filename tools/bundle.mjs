// node tools/bundle.mjs [--no-types] [VARIANT...]: js/ and the linked binaries become dist/.
import { copyFile, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { main, ROOT, runPackage } from "./lib/process.mjs";

const DIST = join(ROOT, "dist");
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { "no-types": { type: "boolean", default: false } },
});
const variants = positionals.length > 0 ? positionals : ["simd", "relaxed"];
const binaries = variants.map((variant) => `flatrun-${variant}.wasm`);

/**
 * @param {string} entry
 * @param {string} output
 * @param {import("esbuild").BuildOptions} options
 */
function bundle(entry, output, options) {
  const platform = options.platform === "node" ? "node" : "web";
  return build({
    absWorkingDir: ROOT,
    entryPoints: [`js/${entry}`],
    outfile: join(DIST, output),
    bundle: true,
    target: "es2022",
    ...options,
    alias: {
      "#platform": `./js/platform/${platform}.ts`,
      "#assets": `./js/platform/assets-${platform}.ts`,
      ...options.alias,
    },
    define: { BINARIES: JSON.stringify(binaries), ...options.define },
  });
}

/** Node's ES module wraps the CommonJS one, so that both share one runtime. */
async function bundleForNode() {
  await bundle("index.ts", "flatrun.node.cjs", { platform: "node", format: "cjs" });
  await writeFile(join(DIST, "flatrun.node.mjs"), 'export * from "./flatrun.node.cjs";\n');
}

function bundleForScriptTag() {
  return bundle("index.ts", "flatrun.min.js", {
    format: "iife",
    globalName: "flatrun",
    minify: true,
    define: { "import.meta.url": "scriptUrl" },
    // `currentScript` is only set while the script first runs.
    banner: { js: "(scriptUrl=>{" },
    footer: {
      js: "globalThis.flatrun=flatrun})(globalThis.document?.currentScript?.src||location.href);",
    },
  });
}

/** The script for `worker: true`, by platform. */
const MODEL_WORKERS = { browser: "flatrun-worker.js", node: "flatrun-worker.node.mjs" };

/** @param {"browser" | "node"} platform */
function bundleModelWorker(platform) {
  return bundle("worker/script.ts", MODEL_WORKERS[platform], {
    platform,
    format: platform === "node" ? "esm" : "iife",
    minify: true,
    external: ["node:*"],
    alias: { "#assets": "./js/platform/assets-worker.ts" },
  });
}

/**
 * flatrun/inline holds the first binary and the scripts that are loaded on demand.
 * @param {"browser" | "node"} platform
 * @param {string} output
 */
async function bundleInline(platform, output) {
  const names = [binaries[0], "flatrun-thread.js", MODEL_WORKERS[platform]];
  const files = names.map(async (name) => [name, await readFile(join(DIST, name), "base64")]);
  await bundle("index.ts", output, {
    platform,
    format: "esm",
    alias: { "#assets": "./js/platform/assets-inline.ts" },
    define: {
      BINARIES: JSON.stringify([binaries[0]]),
      EMBEDDED: JSON.stringify(Object.fromEntries(await Promise.all(files))),
    },
  });
}

/** The declarations are CommonJS, which an ES module may import but not the reverse. */
async function writeTypes() {
  const flags = ["--declaration", "--emitDeclarationOnly", "--noCheck", "--outDir", "dist/types"];
  await runPackage("tsc", ["--project", "tsconfig.json", ...flags]);
  await writeFile(join(DIST, "types/index.d.mts"), 'export * from "./index.js";\n');
}

await main(async () => {
  await rm(DIST, { recursive: true, force: true });
  await Promise.all([
    // Minified whitespace would take the comments with it that other bundlers read.
    bundle("index.ts", "flatrun.mjs", {
      format: "esm",
      minifySyntax: true,
      minifyIdentifiers: true,
    }),
    bundleForScriptTag(),
    bundleForNode(),
    bundle("runtime/thread.ts", "flatrun-thread.js", { minify: true, external: ["node:*"] }),
    bundleModelWorker("browser"),
    bundleModelWorker("node"),
    flags["no-types"] || writeTypes(),
  ]);
  for (const name of binaries) await copyFile(join(ROOT, "build/wasm", name), join(DIST, name));
  await bundleInline("browser", "flatrun.inline.mjs");
  await bundleInline("node", "flatrun.inline.node.mjs");
});
