// Opens every kind of Source.
import { platform } from "#platform";
import { invalidInput, kindOf, quote } from "./errors.js";
import type { Download } from "./platform/platform.js";
import type { Source } from "./types.js";

/** What messages call a source. */
export function nameOf(source: Source): string {
  const kind = kindOf(source);
  if (kind === "String" || kind === "URL") return quote((source as URL).toString());
  const name = kind === "File" ? (source as File).name : (source as Response | undefined)?.url;
  return name ? quote(name) : "the model";
}

/** The bytes of a source that has been read, as a source that messages call by the same name. */
export function namedLike(source: Source, bytes: Uint8Array): Source {
  if (!["String", "URL"].includes(kindOf(source))) return bytes;
  return new File([bytes as Uint8Array<ArrayBuffer>], (source as URL).toString());
}

function checkOk(response: Response): Response {
  if (response.ok) return response;
  throw new Error(`HTTP ${response.status} ${response.statusText}`.trim());
}

export async function fetchOk(url: string | URL, signal?: AbortSignal): Promise<Response> {
  return checkOk(await fetch(url, { signal }));
}

function openResponse({ headers, body }: Response): Download | Uint8Array {
  // The length of a compressed response is not that of its file.
  const size = headers.has("content-encoding") ? 0 : Number(headers.get("content-length"));
  return body ? { size: size > 0 ? size : undefined, chunks: body.getReader() } : new Uint8Array();
}

/** Bytes that are in memory already come back as a view of the caller's own. */
export async function openSource(
  source: Source,
  signal: AbortSignal,
): Promise<Download | Uint8Array> {
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  }
  switch (kindOf(source)) {
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return new Uint8Array(source as ArrayBuffer);
    case "String":
    case "URL": {
      const location = source as string | URL;
      return platform.openFile?.(location) ?? openResponse(await fetchOk(location, signal));
    }
    case "Response":
      return openResponse(checkOk(source as Response));
    case "Blob":
    case "File":
      return { size: (source as Blob).size, chunks: (source as Blob).stream().getReader() };
    case "ReadableStream":
      return { size: undefined, chunks: (source as ReadableStream).getReader() };
    default:
      throw invalidInput(
        `A source is a URL, bytes, a Blob, a Response or a ReadableStream, not ${kindOf(source)}`,
      );
  }
}
