// Holds a model's files open, so that a pool's workers map the same ones even after their names
// have gone to others.
import { close, fstatSync, openSync } from "node:fs";
import { ignore } from "../abort.js";
import type { Download } from "../platform/platform.js";
import { platform } from "#platform";
import { downloadAsSource, isLocation } from "../source.js";
import { progressReporter, type TransferOptions, unreadable } from "../transfer.js";
import type { Source } from "../types.js";

export interface PinnedFiles {
  file: Source;
  fileBytes: number;
  weights: [name: string, Source][];
}

const closer = new FinalizationRegistry((descriptor: number) => close(descriptor, ignore));

async function pin(source: Source): Promise<Download | undefined> {
  try {
    const download = isLocation(source) ? await platform.openFile?.(source) : undefined;
    if (!download?.local) return undefined;
    const descriptor = openSync(download.local.path, "r");
    const local = { path: `/dev/fd/${descriptor}`, offset: 0 };
    closer.register(local, descriptor);
    return { ...download, size: fstatSync(descriptor).size, local };
  } catch (error) {
    throw unreadable(source, error);
  }
}

/** Undefined unless all are ordinary files. Its sources serve any number of loads on `native`. */
export async function pinFiles(
  sources: readonly [string, Source][],
  { onProgress }: TransferOptions,
): Promise<PinnedFiles | undefined> {
  const contents = await Promise.all(sources.map(([, source]) => pin(source)));
  if (!contents.every((it) => it !== undefined)) return undefined;
  const advance = progressReporter(
    onProgress,
    contents.map((content) => ({ content })),
  );
  for (const { size } of contents) advance(size!);
  const [[, file], ...weights] = sources.map(([name, source], i): [string, Source] => [
    name,
    downloadAsSource(contents[i], (source as string | URL).toString()),
  ]);
  return { file, fileBytes: contents[0].size!, weights };
}
