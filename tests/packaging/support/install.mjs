// Packs dist/ and installs the tarball in a copy of project/, outside the checkout.
import { createHash } from "node:crypto";
import { cp, mkdtemp, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { outputOf, ROOT, run } from "../../../tools/lib/process.mjs";
import { cached } from "../../../tools/setup/cache.mjs";
import { neighbourSums, unary } from "../../js/support/models.mjs";
import { bundle } from "../../text/support/bundles.mjs";

const HERE = join(ROOT, "tests/packaging");
const FLAGS = ["--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];

async function installTools() {
  const lock = await readFile(join(HERE, "tools/package-lock.json"));
  const version = createHash("sha256").update(lock).digest("hex").slice(0, 7);
  return cached(`packaging-tools-${version}`, async (folder) => {
    await cp(join(HERE, "tools"), folder, { recursive: true });
    await run("npm", ["ci", "--include=dev", "--ignore-scripts", ...FLAGS], { cwd: folder });
  });
}

export default async function install() {
  // Below the tools, so that it finds them, while its own node_modules holds only what we bring.
  const project = await mkdtemp(join(await installTools(), "project-"));
  process.env.FLATRUN_TEST_PROJECT = project;
  await cp(join(HERE, "project"), project, { recursive: true });
  await writeFile(join(project, "sums.tflite"), neighbourSums(128));
  await writeFile(join(project, "rare.tflite"), unary("FlexNeg", { shape: [1] }));
  await writeFile(join(project, "tiny.litertlm"), bundle());

  const packed = outputOf("npm", ["pack", "--ignore-scripts", "--pack-destination", project]);
  await rename(join(project, packed), join(project, "flatrun.tgz"));
  await run("npm", ["install", ...FLAGS, "./flatrun.tgz"], { cwd: project });
}
