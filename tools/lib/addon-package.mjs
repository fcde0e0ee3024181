// Lays out flatrun-native, the package of the addon, where a checkout's flatrun finds it.
import { copyFile, mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT } from "./process.mjs";

export const ADDON_PACKAGE = join(ROOT, "build/flatrun-native");

/** The file that each is copied from. */
const DOCUMENTS = {
  "README.md": "native/README.md",
  LICENSE: "LICENSE",
  "THIRD_PARTY_NOTICES.md": "THIRD_PARTY_NOTICES.md",
};

/**
 * Adds a processor's binary to the package, or replaces it.
 * @param {string} tree The folder of its build.
 * @param {string} arch As `process.arch`.
 */
export async function addToPackage(tree, arch) {
  await mkdir(ADDON_PACKAGE, { recursive: true });
  const binary = join(ADDON_PACKAGE, `flatrun-linux-${arch}.node`);
  // A process may have the old one mapped.
  await copyFile(join(tree, "flatrun.node"), `${binary}.new`);
  await rename(`${binary}.new`, binary);

  for (const [name, source] of Object.entries(DOCUMENTS)) {
    await copyFile(join(ROOT, source), join(ADDON_PACKAGE, name));
  }
  const main = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
  // With no `os` or `cpu`, a project that lists it still installs on a developer's other system.
  const manifest = {
    name: "flatrun-native",
    version: main.version,
    description: 'The addon behind flatrun\'s backend "native", for Linux on x64 and Arm',
    license: main.license,
    engines: main.engines,
  };
  await writeFile(join(ADDON_PACKAGE, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}
