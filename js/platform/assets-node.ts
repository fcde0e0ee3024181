import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { FindAsset } from "./platform.js";

export const findAsset: FindAsset = (name) => pathToFileURL(join(__dirname, name));
