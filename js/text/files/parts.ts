// Lists the parts of a language model's file, whichever its format, in the order in which they arrive.
import { Unzip } from "fflate";
import { overLimit, quote, quoteAll, wrapError } from "../../errors.js";
import { wrongKind } from "../../file-kind.js";
import {
  damagedBundle,
  DECODER,
  GRAPH_KIND,
  graphName,
  isLitertlm,
  PREAMBLE_BYTES,
  readSections,
} from "../../packed/litertlm.js";
import { MAX_READ_MIB } from "../../packed/table.js";
import { invalidModel, unsupported } from "../errors.js";
import type { Cursor, Stretch } from "./cursor.js";

/** A part must be read, if at all, before the next one is asked for. */
export interface Part extends Stretch {
  /** A graph's name, or one of the values below. */
  name: string;
}

const NAME_BY_KIND: Record<number, string> = {
  4: "tokenizer",
  5: "metadata",
  6: "packed tokenizer",
  7: "weights",
  9: "executor metadata",
};
const NAME_IN_TASK = new Map([
  ["TOKENIZER_MODEL", "tokenizer"],
  ["METADATA", "metadata"],
]);

/** Enough of a file's start to tell its kind. */
const SNIFF_BYTES = 512;
const ZIP_STEP_BYTES = 1 << 16;

export function noDecoder(names: readonly string[]): Error {
  return unsupported(`the bundle holds no language model, only ${quoteAll(names) || "padding"}`);
}

async function* litertlmParts(cursor: Cursor, start: Uint8Array): AsyncGenerator<Part> {
  if (start.length < PREAMBLE_BYTES) throw damagedBundle(`is cut short (${start.length} bytes)`);
  const headerEnd = new DataView(start.buffer, start.byteOffset).getBigUint64(24, true);
  if (headerEnd > MAX_READ_MIB << 20) throw overLimit(`its header has over ${MAX_READ_MIB} MiB`);
  const parts = readSections(await cursor.peek(Number(headerEnd))).map(
    ({ kind, name, begin, end }): Part => ({
      name: kind === GRAPH_KIND ? name : (NAME_BY_KIND[kind] ?? `kind ${kind}`),
      ...cursor.stretch(begin, end),
    }),
  );
  // The header tells before anything is downloaded.
  const names = parts.map(({ name }) => name);
  if (!names.includes(DECODER)) throw noDecoder(names);
  yield* parts;
}

/** A zip's directory is at its end, so this goes by the header that comes before each file. */
async function* taskParts(cursor: Cursor): AsyncGenerator<Part> {
  type Event = { name: string; size: number } | { chunk: Uint8Array; isLast: boolean };
  async function* unzip(): AsyncGenerator<Event> {
    const events: Event[] = [];
    const unzipper = new Unzip((file) => {
      const { name, size, compression } = file;
      if (compression !== 0 || size === undefined) {
        throw unsupported(`${quote(name)} is compressed or has no size; pack it with \`zip -0\``);
      }
      events.push({ name, size });
      file.ondata = (_, chunk, isLast) => events.push({ chunk, isLast });
      file.start();
    });
    try {
      for await (const chunk of cursor.whole().chunks) {
        // In small copies, because the library keeps the end of a chunk that may start a header.
        for (let at = 0; at < chunk.length; at += ZIP_STEP_BYTES) {
          unzipper.push(new Uint8Array(chunk.subarray(at, at + ZIP_STEP_BYTES)));
          yield* events.splice(0);
        }
      }
      unzipper.push(new Uint8Array(), true);
    } catch (error) {
      throw wrapError("invalid_model", "the bundle is cut short or damaged", error);
    }
  }
  const events = unzip();
  let isEmpty = true;
  async function* chunksOfFile(): AsyncGenerator<Uint8Array> {
    for (let isLast = false; !isLast;) {
      const event = (await events.next()).value as Extract<Event, { isLast: boolean }>;
      yield event.chunk;
      ({ isLast } = event);
    }
  }
  for await (const event of events) {
    if (!("name" in event)) continue;
    isEmpty = false;
    const { name, size } = event;
    yield { name: NAME_IN_TASK.get(name) ?? graphName(name), size, chunks: chunksOfFile() };
  }
  if (isEmpty) throw damagedBundle("is cut short or damaged");
}

/** `isBare`: the file is a .tflite file, whose only part is the decoder. */
export async function listParts(
  cursor: Cursor,
): Promise<{ parts: AsyncIterable<Part> | Part[]; isBare?: true }> {
  const start = await cursor.peek(SNIFF_BYTES);
  const mark = String.fromCharCode(...start.subarray(0, 8));
  if (isLitertlm(start)) return { parts: litertlmParts(cursor, start) };
  if (mark.endsWith("TFL3")) return { parts: [{ name: DECODER, ...cursor.whole() }], isBare: true };
  const wanted = "a .litertlm, .task or .tflite file";
  const mistake = wrongKind(start, wanted);
  if (!mistake && mark.includes("PK\x03\x04")) return { parts: taskParts(cursor) };
  throw invalidModel(mistake ?? `not ${wanted}`);
}
