import { run } from "../../../tools/lib/process.mjs";
import { open } from "../../js/support/expectations.mjs";

export const BUILD_TIME_LIMIT_MS = 30 * 60_000;

export const buildAddon = (arch = process.arch) =>
  run(process.execPath, ["tools/build-native.mjs", "--arch", arch], { stdio: "ignore" });

/** Loads a model on the addon, for the length of one test. */
export const openNative = (source, options) => open(source, { backend: "native", ...options });
