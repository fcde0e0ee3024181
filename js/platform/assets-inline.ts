import { fromBase64 } from "../base64.js";
import type { AssetName, FindAsset } from "./platform.js";

/** Set by the bundler: each file, in base64. */
declare const EMBEDDED: Record<AssetName, string>;

export const findAsset: FindAsset = (name) => fromBase64(EMBEDDED[name]);
