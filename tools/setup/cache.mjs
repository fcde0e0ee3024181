// The folder, outside the checkout, that holds toolchains and downloads.
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import lockfile from "proper-lockfile";

const { FLATRUN_CACHE, XDG_CACHE_HOME } = process.env;
export const CACHE = resolve(
  FLATRUN_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "flatrun"),
);

/**
 * Returns a folder of the cache, which `fill` creates the first time. A conda environment cannot
 * be renamed into place, so a lock keeps other processes out and a marker says that it is whole.
 * @param {string} name
 * @param {(folder: string) => Promise<void>} fill
 */
export async function cached(name, fill) {
  const folder = join(CACHE, name);
  const marker = `${folder}.ready`;
  const isReady = () => existsSync(marker) && existsSync(folder);
  if (isReady()) return folder;

  console.error(`Setting up ${name} in ${CACHE} (only the first time)`);
  await mkdir(CACHE, { recursive: true });
  const unlock = await lockfile.lock(folder, {
    realpath: false,
    stale: 120_000,
    retries: { retries: 3600, factor: 1, minTimeout: 1000 },
  });
  try {
    if (!isReady()) {
      await rm(marker, { force: true });
      await rm(folder, { recursive: true, force: true });
      await fill(folder);
      await writeFile(marker, "");
    }
  } finally {
    await unlock();
  }
  return folder;
}
