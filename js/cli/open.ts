import { load } from "../index.js";
import type { LoadOptions, Model } from "../types.js";
import type { LoadFlags } from "./flags.js";
import { note, withProgress } from "./terminal.js";

export const loadOptionsOf = ({ backend, threads, entry, resize }: LoadFlags): LoadOptions => ({
  backend,
  threads,
  entry,
  resize,
});

export async function openModel(
  path: string,
  flags: LoadFlags,
  more?: LoadOptions,
): Promise<Model> {
  const model = await withProgress("Loading", (onProgress) =>
    load(path, { ...loadOptionsOf(flags), ...more, onProgress }),
  );
  model.metadata?.warnings.forEach(note);
  return model;
}
