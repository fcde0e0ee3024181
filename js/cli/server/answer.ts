// Sends the outputs of a run, a slice at a time, so that their JSON is never held whole.
import type { Response } from "express";
import { countOf } from "../../tensors/dtypes.js";
import type { DType } from "../../types.js";
import type { PoolTensor } from "../../worker/protocol.js";
import { checkLimit, MAX_JSON_OUTPUT_VALUES } from "../limits.js";
import { HEADER_LENGTH } from "./codec/binary.js";
import { type TensorMetadata, wireShape } from "./codec/datatypes.js";
import { TASKS } from "./codec/tasks.js";
import type { CodecThreads } from "./codec/threads.js";
import { HttpError } from "./errors.js";
import { free } from "./memory.js";
import { pace } from "./pacing.js";
import { STALL_RATE, StallTimer } from "./stall.js";

/** So many values print in well under a millisecond, which the main thread can spare. */
const FEW_VALUES = 1 << 11;
const SLICE_VALUES = 1 << 14;
const SLICE_BYTES = 1 << 18;
/** The operating system takes so much at once, whether or not the client reads. */
const FEW_BYTES = 1 << 14;
/** JSON takes up to six bytes for one of a string, as in \u0001. */
const MOST_ESCAPED_BYTES = 6;
/** As in -2.2250738585072014e-308, with a comma. */
const MOST_NUMBER_BYTES = 25;

const JSON_TYPE = "application/json; charset=utf-8";
const BINARY_TYPE = "application/octet-stream";

export interface Output extends PoolTensor {
  metadata: TensorMetadata;
  dtype: DType;
  isBinary: boolean;
}

export interface Printer {
  threads: CodecThreads;
  /** Aborted when the client has left. */
  signal: AbortSignal;
}

/** Bytes that are ready, or numbers that are still to be printed. */
type Part = Uint8Array | Output;

/** The most that is held while they are sent. */
export function bytesToSend(outputs: readonly Output[]): number {
  return outputs.reduce((sum, { dtype, data, isBinary }) => {
    const text = isBinary ? 0 : Math.min(data.length, SLICE_VALUES) * MOST_NUMBER_BYTES;
    return sum + data.byteLength + (dtype === "string" ? MOST_ESCAPED_BYTES * data.length : text);
  }, 0);
}

/** Strings are encoded before the status is sent, since they may not be UTF-8. */
async function partOf(
  output: Output,
  { threads, signal }: Printer,
  hasFewValues: boolean,
): Promise<Part> {
  const { dtype, data, shape, isBinary, metadata } = output;
  if (!isBinary) {
    const count = countOf(wireShape(dtype, shape));
    checkLimit(count, MAX_JSON_OUTPUT_VALUES, "values are too many for JSON, so use binary");
  }
  if (dtype === "string") {
    const options = { isSmall: data.length <= FEW_VALUES, signal };
    return threads.perform("encodeStrings", [data as Uint8Array, metadata.name, isBinary], options);
  }
  if (isBinary) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return hasFewValues ? TASKS.printNumbers(data, dtype) : output;
}

/** An object's JSON, left open for more members. */
const opened = (members: object): string => JSON.stringify(members).slice(0, -1);

function jsonParts(head: object, outputs: readonly Output[], parts: readonly Part[]): Part[] {
  const described = outputs.flatMap(({ metadata, dtype, shape, isBinary }, i) => {
    const start = (i > 0 ? "," : "") + opened({ ...metadata, shape: wireShape(dtype, shape) });
    if (!isBinary) return [`${start},"data":[`, parts[i], "]}"];
    return `${start},"parameters":{"binary_data_size":${(parts[i] as Uint8Array).length}}}`;
  });
  const all = [`${opened(head)},"outputs":[`, ...described, "]}"];
  return all.map((part) => (typeof part === "string" ? Buffer.from(part) : part));
}

async function* slicesOf(parts: readonly Part[], printer: Printer): AsyncGenerator<Uint8Array> {
  const { threads, signal } = printer;
  for (const part of parts) {
    if (part instanceof Uint8Array) {
      for (let at = 0; at < part.length; at += SLICE_BYTES)
        yield part.subarray(at, at + SLICE_BYTES);
      continue;
    }
    for (let at = 0; at < part.data.length; at += SLICE_VALUES) {
      if (at > 0) yield Buffer.from(",");
      const slice = part.data.slice(at, at + SLICE_VALUES);
      yield threads.perform("printNumbers", [slice, part.dtype], { isSmall: false, signal });
    }
  }
}

/** Resolves once the operating system has taken the bytes. */
function write(response: Response, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const end = (error?: Error | null): void => {
      stall.stop();
      signal.removeEventListener("abort", abort);
      if (error) reject(error);
      else pace(bytes.length, resolve);
    };
    const abort = (): void => end(signal.reason as Error);
    const stall = new StallTimer(() =>
      end(new HttpError(408, `The answer has stalled: ${STALL_RATE}`)),
    );
    signal.addEventListener("abort", abort);
    response.write(bytes, end);
  });
}

const lengthOf = (arrays: readonly ArrayLike<unknown>[]): number =>
  arrays.reduce((sum, { length }) => sum + length, 0);

/** Long JSON goes in chunks, with no length. If binary data follows, it is printed twice to get one. */
async function jsonLength(
  json: Part[],
  binary: Uint8Array[],
  printer: Printer,
): Promise<number | undefined> {
  if (json.every((part) => part instanceof Uint8Array)) return lengthOf(json);
  if (binary.length === 0) return undefined;
  let length = 0;
  for await (const slice of slicesOf(json, printer)) length += slice.length;
  return length;
}

/** `head` has the members that come before "outputs". It frees the outputs, sent or not. */
export async function sendAnswer(
  response: Response,
  head: object,
  outputs: readonly Output[],
  printer: Printer,
): Promise<void> {
  const parts: Part[] = [];
  try {
    const values = lengthOf(outputs.filter(({ isBinary }) => !isBinary).map(({ data }) => data));
    for (const output of outputs) parts.push(await partOf(output, printer, values <= FEW_VALUES));
    const binary = parts.filter((_, i) => outputs[i].isBinary) as Uint8Array[];
    const json = jsonParts(head, outputs, parts);
    const all = [...json, ...binary];
    const jsonBytes = await jsonLength(json, binary, printer);
    const bytes = jsonBytes === undefined ? Infinity : jsonBytes + lengthOf(binary);
    response.setHeader("Content-Type", binary.length > 0 ? BINARY_TYPE : JSON_TYPE);
    if (bytes < Infinity) response.setHeader("Content-Length", bytes);
    if (binary.length > 0) response.setHeader(HEADER_LENGTH, jsonBytes!);
    if (bytes <= FEW_BYTES && all.every((part) => part instanceof Uint8Array)) {
      return void response.end(Buffer.concat(all));
    }
    for await (const slice of slicesOf(all, printer)) await write(response, slice, printer.signal);
    response.end();
  } catch (error) {
    // The socket must let go of a slice before that is freed.
    if (response.headersSent) response.destroy();
    throw error;
  } finally {
    for (const part of [...outputs, ...parts]) free("data" in part ? part.data : part);
  }
}
