// Reads a language model's file in one pass. Each graph streams straight into the heap.
import { ignore } from "../../abort.js";
import { invalidInput, wrapError } from "../../errors.js";
import { DECODER } from "../../packed/litertlm.js";
import { downloadAsSource } from "../../source.js";
import type { Source } from "../../types.js";
import { invalidModel, unsupported } from "../errors.js";
import type { LanguageModelOptions } from "../types.js";
import { collect, Cursor, type Stretch } from "./cursor.js";
import { listParts, noDecoder, type Part } from "./parts.js";
import { MAX_METADATA_MIB, readSettings, readSlidingWindow, type Settings } from "./settings.js";

const MAX_TOKENIZER_MIB = 64;

const GRAPHS = [DECODER, "embedder", "per_layer_embedder"] as const;
export type GraphName = (typeof GRAPHS)[number];

/** All but the graphs. */
export interface Contents {
  settings: Settings;
  /** A tokenizer.json or a SentencePiece model. */
  tokenizer: Uint8Array;
  slidingWindow?: number;
}

function sourceOf({ name, size, local, chunks }: Part): Source {
  const iterator = chunks[Symbol.asyncIterator]();
  // The cursor ends the download itself.
  const cancel = (): Promise<void> => Promise.resolve();
  return downloadAsSource({ size, local, chunks: { read: () => iterator.next(), cancel } }, name);
}

const collectTokenizer = (stretch: Stretch): Promise<Uint8Array<ArrayBuffer>> =>
  collect(stretch, "its tokenizer", MAX_TOKENIZER_MIB);

/** The unpacked length in 8 bytes, and then zlib. */
async function unpackTokenizer(part: Part, signal: AbortSignal): Promise<Uint8Array> {
  const packed = new Blob([(await collectTokenizer(part)).subarray(8)]);
  const stream = packed.stream().pipeThrough(new DecompressionStream("deflate"));
  const cursor = await Cursor.open(stream, signal);
  return collectTokenizer(cursor.whole()).catch((error: Error) => {
    throw error.cause ? wrapError("invalid_model", "its tokenizer is damaged", error.cause) : error;
  });
}

/** Calls `loadGraph` for each graph that text needs, and skips those for pictures and sound. */
export async function readLanguageModel(
  source: Source,
  options: LanguageModelOptions & { signal: AbortSignal },
  loadGraph: (name: GraphName, source: Source) => Promise<void>,
): Promise<Contents> {
  const { signal, cache } = options;
  const contents: Partial<Contents> = {};
  const opening = Cursor.open(source, signal, options);
  opening.catch(ignore);
  if (options.tokenizer !== undefined) {
    const cursor = await Cursor.open(options.tokenizer, signal, { cache });
    contents.tokenizer = await collectTokenizer(cursor.whole());
  }
  const cursor = await opening;
  const { parts, isBare } = await listParts(cursor);
  if (isBare && !contents.tokenizer) {
    throw invalidInput(
      "A bare .tflite file needs `tokenizer`. A MediaPipe -web.task file looks like one, but " +
        "holds no ordinary graph: take the model's .litertlm file",
    );
  }

  const seen = new Set<string>();
  const readMetadata = (part: Part) => collect(part, "its metadata", MAX_METADATA_MIB);
  for await (const part of parts) {
    const { name } = part;
    if (seen.has(name)) continue;
    seen.add(name);
    if (GRAPHS.includes(name as GraphName)) await loadGraph(name as GraphName, sourceOf(part));
    else if (name === "metadata") contents.settings = readSettings(await readMetadata(part));
    else if (name === "tokenizer") contents.tokenizer ??= await collectTokenizer(part);
    else if (name === "packed tokenizer")
      contents.tokenizer ??= await unpackTokenizer(part, signal);
    else if (name === "executor metadata") {
      contents.slidingWindow = readSlidingWindow(await readMetadata(part));
    } else if (name === "aux") {
      throw unsupported("it was exported with a split cache, for an NPU");
    }
  }
  await cursor.finish(options.cache);
  if (!seen.has(DECODER)) throw noDecoder([...seen]);
  const { tokenizer, settings = { stops: [] }, slidingWindow } = contents;
  if (!tokenizer) throw invalidModel("the bundle holds no tokenizer; give `tokenizer`");
  return { tokenizer, settings, slidingWindow };
}
