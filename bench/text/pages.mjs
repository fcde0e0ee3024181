// Opens pages of page.mjs in Chromium.
import { basename, dirname, join } from "node:path";
import { build } from "esbuild";
import { withBrowser } from "../../tools/lib/browser.mjs";
import { ROOT } from "../../tools/lib/process.mjs";

/** @typedef {typeof import("./page.mjs")} PageExports */
/** @typedef {import("playwright-core").Page} Page */

/**
 * @template {keyof PageExports} Name
 * @param {Page} page
 * @param {Name} name
 * @param {Parameters<PageExports[Name]>} args
 * @returns {Promise<Awaited<ReturnType<PageExports[Name]>>>}
 */
export const call = (page, name, ...args) =>
  page.evaluate(`import("/bench/page.js").then((it) => it.${name}(...${JSON.stringify(args)}))`);

/**
 * @param {readonly string[]} paths Each is served at one of `urls`, with the rest of its folder.
 * @param {(session: { newPage(): Promise<Page>, version: string, urls: string[] }) => Promise<void>} body
 */
export async function withPages(paths, body) {
  const outdir = join(ROOT, "build/bench");
  await build({
    entryPoints: [join(ROOT, "bench/text/page.mjs")],
    outdir,
    bundle: true,
    format: "esm",
    // The files as they ship, which find their wasm beside themselves.
    alias: { flatrun: "/dist/flatrun.mjs", "flatrun/text": "/dist/flatrun.text.mjs" },
    external: ["/dist/*"],
  });
  const folders = {
    "/bench": outdir,
    "/dist": join(ROOT, "dist"),
    "/litert": join(ROOT, "node_modules/@litertjs/core/wasm"),
    "/wllama": join(ROOT, "node_modules/@wllama/wllama/esm/wasm"),
    ...Object.fromEntries(paths.map((path, i) => [`/models/${i}`, dirname(path)])),
  };
  const urls = paths.map((path, i) => `/models/${i}/${encodeURIComponent(basename(path))}`);
  await withBrowser(folders, (session) => body({ ...session, urls }));
}
