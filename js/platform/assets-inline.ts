import type { AssetName, FindAsset } from "./platform.js";

/** Set by the bundler: each file, in base64. */
declare const EMBEDDED: Record<AssetName, string>;

export const findAsset: FindAsset = (name) => {
  const text = atob(EMBEDDED[name]);
  // Not `Uint8Array.from`, whose iterator would add to the time of the first load.
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
};
