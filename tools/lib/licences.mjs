// The licences of the npm packages that end up inside a bundle.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT, ToolError } from "./process.mjs";

/** @param {string} folder */
async function noticeOf(folder) {
  const read = (/** @type {string} */ name) => readFile(join(ROOT, folder, name), "utf8");
  const { name, version } = JSON.parse(await read("package.json"));
  const files = (await readdir(join(ROOT, folder))).filter((file) =>
    /^(licen[cs]e|notice)/i.test(file),
  );
  if (files.length === 0) throw new ToolError(`${name} is bundled, but has no licence file`);
  const texts = await Promise.all(files.map(read));
  return [`==== ${name} ${version} ====`, ...texts.map((text) => text.trim())].join("\n\n");
}

/** @param {import("esbuild").BuildResult[]} bundles Built with `metafile`. */
export async function licencesOf(bundles) {
  const paths = bundles.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {}));
  const folders = new Set(
    paths.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
  );
  return `${(await Promise.all([...folders].sort().map(noticeOf))).join("\n\n")}\n`;
}
