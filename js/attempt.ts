import { abortError, checkSignal } from "./abort.js";
import { FlatrunError, wrapError } from "./errors.js";
import { nameOf } from "./source.js";
import type { Source } from "./types.js";

/**
 * Runs `read`, whose signal fires when the caller's does or when it fails. What it throws becomes a
 * FlatrunError that names the source.
 */
export async function attemptLoad<T>(
  source: Source,
  caller: AbortSignal | undefined,
  read: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  checkSignal(caller);
  const loading = new AbortController();
  const abort = (): void => loading.abort(caller?.reason);
  try {
    if (caller?.aborted) throw abortError(caller);
    caller?.addEventListener("abort", abort);
    return await read(loading.signal);
  } catch (thrown) {
    // Ends the downloads that are still under way.
    abort();
    const error = wrapError("internal", "flatrun failed", thrown);
    if (!["invalid_model", "unsupported", "limit"].includes(error.code)) throw error;
    const advice = /needs operators(?!.*customOps$)/.test(error.message)
      ? ". Custom and Flex operators can be supplied as customOps"
      : "";
    throw new FlatrunError(
      error.code,
      `Could not load ${nameOf(source)}: ${error.message}${advice}`,
    );
  } finally {
    caller?.removeEventListener("abort", abort);
  }
}
