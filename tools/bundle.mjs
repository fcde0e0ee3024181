// node tools/bundle.mjs [--no-types] VARIANT...: js/ and the linked binaries become dist/.
import { copyFile, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { minify } from "terser";
import { licencesOf } from "./lib/licences.mjs";
import { main, ROOT, runPackage } from "./lib/process.mjs";

const DIST = join(ROOT, "dist");
const { values: flags, positionals: variants } = parseArgs({
  allowPositionals: true,
  options: { "no-types": { type: "boolean", default: false } },
});
const binaries = variants.map((variant) => `flatrun-${variant}.wasm`);
// Node reads its binary from disk, so it gains nothing from a common one.
const completeBinaries = binaries.filter((name) => !name.endsWith("-common.wasm"));

/**
 * In hexadecimal, which compresses better than base64.
 * @param {string} name Of a file of wasm/helpers.
 */
const helperModule = async (name) =>
  JSON.stringify(await readFile(join(ROOT, `build/wasm/flatrun-${name}.wasm`), "hex"));
const helperModules = {
  PICTURE_MODULE: await helperModule("picture"),
  SOUND_MODULE: await helperModule("sound"),
};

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
    // Only code behind IS_NODE imports them, and a page's files are left without that.
    external: ["node:*", ...(options.external ?? [])],
    alias: {
      "#platform": `./js/platform/${platform}.ts`,
      "#assets": `./js/platform/assets-${platform}.ts`,
      ...options.alias,
    },
    define: {
      BINARIES: JSON.stringify(platform === "node" ? completeBinaries : binaries),
      ...helperModules,
      IS_NODE: String(platform === "node"),
      BUNDLE_PATH: options.format === "cjs" ? "__filename" : "undefined",
      ...options.define,
    },
  });
}

/**
 * Jest's jsdom environment hides the web streams that the zip library needs. `inject` would load
 * them for every program, and they are slow to load.
 * @type {import("esbuild").Plugin}
 */
const webStreamsByName = {
  name: "web-streams",
  setup: (build) =>
    build.onLoad({ filter: /zip-reader.dist.entry\.js$/ }, async ({ path }) => ({
      contents:
        'import { ByteLengthQueuingStrategy, ReadableStream, TransformStream } from "node:stream/web";' +
        (await readFile(path, "utf8")),
    })),
};

/** Node's ES module wraps the CommonJS one, so that both share one runtime. */
async function bundleForNode() {
  await bundle("index.ts", "flatrun.node.cjs", {
    platform: "node",
    format: "cjs",
    inject: ["js/platform/node-globals.ts"],
    plugins: [webStreamsByName],
  });
  await writeFile(join(DIST, "flatrun.node.mjs"), 'export * from "./flatrun.node.cjs";\n');
}

/**
 * @param {string} entry
 * @param {string} output
 * @param {Record<string, string>} [alias]
 */
function bundleForScriptTag(entry, output, alias) {
  return bundle(entry, output, {
    alias: { "#assets": "./js/platform/assets-script.ts", ...alias },
    format: "iife",
    globalName: "flatrun",
    minify: true,
    inject: ["js/platform/script-url.ts"],
    // It is a global even where the file is loaded as a module.
    footer: { js: "globalThis.flatrun=flatrun;" },
  });
}

/** Every page downloads it, and Terser takes a further 4% off what esbuild leaves. */
async function bundleMainScript() {
  await bundleForScriptTag("script.ts", "flatrun.min.js");
  const path = join(DIST, "flatrun.min.js");
  const { code } = await minify(await readFile(path, "utf8"), {
    ecma: 2020,
    format: { ascii_only: true },
  });
  await writeFile(path, String(code));
}

/** The folders of the entries that stand in for other packages. */
const COMPAT = ["compat/litert", "compat/tfjs"];

/**
 * Leaves the main entry out of a bundle, so that both share one runtime.
 * @param {string} path
 * @returns {import("esbuild").Plugin}
 */
const mainEntryAt = (path) => ({
  name: "main-entry",
  setup: (build) =>
    build.onResolve({ filter: /\.\.\/index\.js$/ }, ({ importer }) =>
      importer.endsWith(".ts") ? { path, external: true } : undefined,
    ),
});

/**
 * An entry on top of the main one, for pages and for Node.
 * @param {string} folder
 * @param {import("esbuild").BuildOptions} options
 */
async function bundleAddition(folder, options) {
  const [entry, stem] = [`${folder}/index.ts`, `flatrun.${basename(folder)}`];
  await bundle(entry, `${stem}.mjs`, {
    ...options,
    format: "esm",
    plugins: [mainEntryAt("./flatrun.mjs")],
  });
  await bundle(entry, `${stem}.node.cjs`, {
    ...options,
    platform: "node",
    format: "cjs",
    minify: false,
    plugins: [mainEntryAt("./flatrun.node.cjs")],
  });
  await writeFile(join(DIST, `${stem}.node.mjs`), `export * from "./${stem}.node.cjs";\n`);
}

async function bundleText() {
  await bundleAddition("text", { minify: true });
  /** @type {(suffix: string, platform: "browser" | "node") => ReturnType<typeof bundle>} */
  const onInline = (suffix, platform) =>
    bundle("text/index.ts", `flatrun.text.${suffix}`, {
      platform,
      format: "esm",
      minify: true,
      plugins: [mainEntryAt(`./flatrun.${suffix}`)],
      metafile: true,
    });
  return Promise.all([onInline("inline.mjs", "browser"), onInline("inline.node.mjs", "node")]);
}

/**
 * The command takes flatrun/text from its own file, and only for `flatrun chat`.
 * @type {import("esbuild").Plugin}
 */
const textEntry = {
  name: "text-entry",
  setup: (build) =>
    build.onResolve({ filter: /\/text\/index\.js$/ }, () => ({
      path: "./flatrun.text.node.cjs",
      external: true,
    })),
};

/** flatrun/node and the command hold their libraries, but for those with native code. */
async function bundleServices() {
  /** @type {import("esbuild").BuildOptions} */
  const options = {
    platform: "node",
    format: "cjs",
    plugins: [mainEntryAt("./flatrun.node.cjs"), textEntry],
    external: ["sharp", "webgpu"],
    minifyWhitespace: true,
    metafile: true,
  };
  const results = await Promise.all([
    bundle("node/index.ts", "flatrun-services.cjs", options),
    bundle("cli/main.ts", "flatrun-cli.cjs", options),
    bundle("cli/server/codec/script.ts", "flatrun-codec.cjs", options),
  ]);
  await writeFile(join(DIST, "flatrun-services.mjs"), 'export * from "./flatrun-services.cjs";\n');
  return results;
}

/** The files that hold npm packages, and the licences of those. */
async function bundleWithLibraries() {
  const results = await Promise.all([bundleText(), bundleServices()]);
  await writeFile(join(DIST, "LICENSES.txt"), await licencesOf(results.flat()));
}

/** The script for `worker: true`, by platform. */
const MODEL_WORKERS = { browser: "flatrun-worker.js", node: "flatrun-worker.node.mjs" };

/** @param {"browser" | "node"} platform */
function bundleModelWorker(platform) {
  return bundle("worker/script.ts", MODEL_WORKERS[platform], {
    platform,
    format: platform === "node" ? "esm" : "iife",
    minify: true,
    alias: { "#assets": "./js/platform/assets-worker.ts" },
  });
}

/**
 * flatrun/inline holds the first binary and the scripts that are loaded on demand.
 * @param {"browser" | "node"} platform
 * @param {string} output
 */
async function bundleInline(platform, output) {
  const names = [binaries[0], "flatrun-thread.js", "flatrun-webgpu.js", MODEL_WORKERS[platform]];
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
  for (const folder of [".", "node", "text", "files", ...COMPAT]) {
    await writeFile(join(DIST, "types", folder, "index.d.mts"), 'export * from "./index.js";\n');
  }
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
    bundleMainScript(),
    bundle("helpers/sound/script.ts", "flatrun-sound.js", { minify: true }),
    bundleForScriptTag("compat/tfjs/script.ts", "flatrun.tfjs.min.js", {
      "@tensorflow/tfjs-core": "./js/compat/tfjs/global-tf.cjs",
    }),
    ...COMPAT.map((folder) => bundleAddition(folder, { external: ["@tensorflow/tfjs-core"] })),
    bundleAddition("files", { minify: true }),
    bundleForNode(),
    bundleWithLibraries(),
    bundle("runtime/thread.ts", "flatrun-thread.js", { minify: true }),
    bundle("webgpu/index.ts", "flatrun-webgpu.js", { minify: true }),
    bundleModelWorker("browser"),
    bundleModelWorker("node"),
    flags["no-types"] || writeTypes(),
  ]);
  for (const name of binaries) await copyFile(join(ROOT, "build/wasm", name), join(DIST, name));
  await bundleInline("browser", "flatrun.inline.mjs");
  await bundleInline("node", "flatrun.inline.node.mjs");
});
