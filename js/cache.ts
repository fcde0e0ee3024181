// `cache: true`: keeps downloads in the browser's Cache Storage.
import { ignore } from "./abort.js";

const STORE = "flatrun";

/** Undefined in Node, and in a page that is not secure or may not store anything. */
const openStore = async (): Promise<Cache | undefined> => globalThis.caches?.open(STORE);

/** The request header that asks whether a response is still current, if it has a validator. */
function conditionOf({ headers }: Response): [name: string, value: string] | undefined {
  const [tag, date] = [headers.get("etag"), headers.get("last-modified")];
  return tag ? ["if-none-match", tag] : date ? ["if-modified-since", date] : undefined;
}

/**
 * Gives the kept file if it is current, or if its server cannot be reached. Else it gives the
 * server's answer, and a promise that settles once that is kept too, or has failed to be.
 */
export async function fetchOrKept(
  url: string | URL,
  signal: AbortSignal,
): Promise<[Response | Blob, keeping?: Promise<void>]> {
  const store = await openStore().catch(ignore);
  const kept = await store?.match(url).catch(ignore);
  const file = await kept?.blob().catch(ignore);
  const condition = file && conditionOf(kept!);
  const ask = (headers?: HeadersInit) =>
    fetch(url, { signal, headers, cache: store && "no-store" });
  // Another origin need not allow that header, and one's own may redirect to another.
  const isOwn = condition && new Request(url).url.startsWith(`${globalThis.origin}/`);
  const asking = isOwn ? ask([condition]).catch(() => ask()) : ask();
  const response = await (file ? asking.catch(ignore) : asking);
  if (response) {
    const { status, ok, body } = response;
    const isSame = ok && condition && String(conditionOf(response)) === String(condition);
    if (!file || !(isSame || status === 304 || status >= 500)) {
      return [response, ok ? store?.put(url, response.clone()).catch(ignore) : undefined];
    }
    body?.cancel().catch(ignore);
  }
  return [file!];
}
