// For a script tag, which no bundler looks through.
import type { FindAsset } from "./platform.js";

export const findAsset: FindAsset = (name) => new URL(name, import.meta.url);
