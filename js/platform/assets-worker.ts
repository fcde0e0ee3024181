// A model's worker looks for no files, since it may have been started from a copy of its script.
import type { Scripts } from "../worker/protocol.js";
import type { AssetName } from "./platform.js";

/** What the thread that started it has found. */
export const given: { binary?: WebAssembly.Module | string; scripts?: Scripts } = {};

export const findAsset = (name: AssetName) => given.scripts?.[name] ?? given.binary;
