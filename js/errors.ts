export type ErrorCode =
  | "fetch"
  | "invalid_model"
  | "unsupported"
  | "invalid_input"
  | "run_failed"
  | "limit"
  | "timeout"
  | "aborted"
  | "state_lost"
  | "busy"
  | "disposed"
  | "backend"
  | "internal";

// Each entry point may bundle its own copy of the class.
const BRAND = Symbol.for("flatrun.error");

/** Every failure of flatrun. `internal` is a bug of ours: no model and no input may cause it. */
export class FlatrunError extends Error {
  override readonly name = "FlatrunError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
    Object.defineProperty(this, BRAND, { value: true });
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    if (this !== FlatrunError) return Function.prototype[Symbol.hasInstance].call(this, value);
    try {
      return BRAND in Object(value);
    } catch {
      // It is asked of whatever a caller's code threw, and a proxy may throw again.
      return false;
    }
  }
}

export function invalidInput(message: string): FlatrunError {
  return new FlatrunError("invalid_input", message);
}

export function overLimit(message: string): FlatrunError {
  return new FlatrunError("limit", message);
}

export function disposedError(): FlatrunError {
  return new FlatrunError("disposed", "The model was used after dispose()");
}

/** Explains what other code threw. One of our own errors explains itself. */
export function wrapError(code: ErrorCode, context: string, cause: unknown): FlatrunError {
  if (cause instanceof FlatrunError) return cause;
  return new FlatrunError(code, `${context}: ${messageOf(cause)}`, { cause });
}

/** Whether the engine threw this because it had no room for an array. */
export function isOutOfMemory(thrown: unknown): boolean {
  return /allocation failed|out of memory/.test(messageOf(thrown));
}

/** Reads what a caller gave, whose getters may throw and whose buffers may be detached. */
export function readArgument<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const code = isOutOfMemory(error) ? "limit" : "invalid_input";
    throw wrapError(code, `Could not read ${name}`, error);
  }
}

export function messageOf(thrown: unknown): string {
  try {
    return String((thrown as Error | undefined)?.message ?? thrown);
  } catch {
    // Not every object can be made a string.
    return typeof thrown;
  }
}

/** Quotes text from a model or a caller, short and with no control characters. */
export function quote(text: string): string {
  const short = text.length > 200 ? `${text.slice(0, 200)}...` : text;
  return `"${short.replace(/\p{Cc}/gu, "?")}"`;
}

/** Quotes the first of a list of names. */
export function quoteAll(names: readonly string[]): string {
  const shown = names.slice(0, 32).map(quote).join(", ");
  return names.length > 32 ? `${shown}, ...` : shown;
}

/** "Float32Array", "Blob", "String". Unlike `instanceof`, it holds for values of another realm. */
export function kindOf(value: unknown): string {
  return (
    (value as Float32Array | undefined)?.[Symbol.toStringTag] ??
    Object.prototype.toString.call(value).slice(8, -1)
  );
}
