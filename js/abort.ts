import { FlatrunError, invalidInput, messageOf } from "./errors.js";

/** For a rejection that is reported elsewhere, or no longer matters. */
export function ignore(): undefined {}

export function checkSignal(signal: AbortSignal | undefined): AbortSignal | undefined {
  if (signal == null) return undefined;
  const isTarget =
    typeof signal.addEventListener === "function" &&
    typeof signal.removeEventListener === "function";
  if (isTarget) return signal;
  throw invalidInput("signal must be an AbortSignal");
}

export function abortError({ reason }: { reason: unknown }): FlatrunError {
  return new FlatrunError("aborted", `Aborted: ${messageOf(reason)}`, { cause: reason });
}

export function onAbort(signal: AbortSignal, listener: () => void): void {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener);
}

/** Settles as `promise` does, unless the signal is aborted first. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    onAbort(signal, () => reject(abortError(signal)));
    promise.then(resolve, reject);
  });
}
