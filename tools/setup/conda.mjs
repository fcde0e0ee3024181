// Packages from conda-forge.
import which from "which";
import { run, ToolError } from "../lib/process.mjs";
import { cached } from "./cache.mjs";

/**
 * Returns the folder of a conda environment, which is created the first time.
 * @param {string} name
 * @param {readonly string[]} args The packages, and any options of `create`.
 * @param {string} otherwise What a user who has no conda can do instead.
 */
export function condaEnvironment(name, args, otherwise) {
  return cached(name, async (folder) => {
    const conda = ["micromamba", "mamba", "conda"].find((it) => which.sync(it, { nothrow: true }));
    if (!conda) {
      throw new ToolError(
        `${name} comes from conda-forge: install micromamba, mamba or conda. Or ${otherwise}.`,
      );
    }
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await run(conda, ["create", "--yes", "--quiet", "--prefix", folder, ...channel, ...args]);
  });
}
