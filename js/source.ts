// Opens every kind of Source.
import { platform } from "#platform";
import { fetchOrKept } from "./cache.js";
import { invalidInput, kindOf, quote, readArgument } from "./errors.js";
import type { Download } from "./platform/platform.js";
import type { Source } from "./types.js";

/** A URL, or in Node a path. */
export function isLocation(value: unknown): value is string | URL {
  return ["String", "URL"].includes(kindOf(value));
}

/** What messages call a source. */
export function nameOf(source: Source): string {
  const name = readArgument("the source", () =>
    isLocation(source) ? String(source) : ((source as File)?.name ?? (source as Response)?.url),
  );
  return typeof name === "string" && name ? quote(name) : "the model";
}

/** The bytes of a source that has been read, as a source that messages call by the same name. */
export function namedLike(source: Source, bytes: Uint8Array): Source {
  return isLocation(source) ? new File([bytes as Uint8Array<ArrayBuffer>], String(source)) : bytes;
}

/** For a file that flatrun itself has opened. Messages call it by `name`. */
export function downloadAsSource(download: Download, name?: string): Source {
  return { ...download, name, [Symbol.toStringTag]: "Download" } as unknown as Source;
}

/** A 206 response may hold all of its file, as the answer to "Range: bytes=0-" does. */
function isWholeFile(headers: Headers): boolean {
  const [, last, size] = /^bytes 0-(\d+)\/(\d+)$/i.exec(headers.get("content-range") ?? "") ?? [];
  return +last + 1 === +size && +(headers.get("content-length") ?? size) === +size;
}

function checkOk(response: Response): Response {
  const { ok, status, statusText, headers } = response;
  if (!ok) throw new Error(`HTTP ${status} ${statusText}`.trim());
  if (status !== 206 || isWholeFile(headers)) return response;
  const range = quote(headers.get("content-range") ?? "absent, or hidden by CORS");
  throw new Error(`HTTP 206, with only part of the file: its Content-Range is ${range}`);
}

export async function fetchOk(url: string | URL): Promise<Response> {
  return checkOk(await fetch(url));
}

/** The download ends once `keeping` has settled, so that a page may be left as soon as it has loaded. */
function openResponse(response: Response, keeping?: Promise<void>): Download | Uint8Array {
  const { headers, body } = checkOk(response);
  if (!body) return new Uint8Array();
  // The length of a compressed response is not that of its file.
  const size = headers.has("content-encoding") ? 0 : Number(headers.get("content-length"));
  const reader = body.getReader();
  const read = async (): ReturnType<typeof reader.read> => {
    const next = await reader.read();
    if (next.done) await keeping;
    return next;
  };
  return { size: size > 0 ? size : undefined, chunks: { read, cancel: () => reader.cancel() } };
}

/** Bytes that are in memory already come back as a view of the caller's own. */
export async function openSource(
  source: Source,
  signal: AbortSignal,
  cache?: boolean,
): Promise<Download | Uint8Array> {
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  }
  let keeping: Promise<void> | undefined;
  if (isLocation(source)) {
    const local = platform.openFile?.(source);
    if (local) return local;
    [source, keeping] = cache
      ? await fetchOrKept(source, signal)
      : [await fetch(source, { signal })];
  }
  switch (kindOf(source)) {
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return new Uint8Array(source as ArrayBuffer);
    case "Response":
      return openResponse(source as Response, keeping);
    case "Blob":
    case "File":
      return { size: (source as Blob).size, chunks: (source as Blob).stream().getReader() };
    case "ReadableStream":
      return { size: undefined, chunks: (source as ReadableStream).getReader() };
    case "Download":
      return source as unknown as Download;
    default:
      throw invalidInput(
        `A source is a URL, bytes, a Blob, a Response or a ReadableStream, not ${kindOf(source)}`,
      );
  }
}
