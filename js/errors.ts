export type ErrorCode =
  | "fetch"
  | "invalid_model"
  | "unsupported"
  | "invalid_input"
  | "run_failed"
  | "limit"
  | "timeout"
  | "aborted"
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
    return this === FlatrunError
      ? BRAND in Object(value)
      : Function.prototype[Symbol.hasInstance].call(this, value);
  }
}

export function invalidInput(message: string): FlatrunError {
  return new FlatrunError("invalid_input", message);
}

export function disposedError(): FlatrunError {
  return new FlatrunError("disposed", "The model was used after dispose()");
}

/** Explains what other code threw. One of our own errors explains itself. */
export function wrapError(code: ErrorCode, context: string, cause: unknown): FlatrunError {
  if (cause instanceof FlatrunError) return cause;
  return new FlatrunError(code, `${context}: ${messageOf(cause)}`, { cause });
}

export function messageOf(thrown: unknown): string {
  const message = (thrown as Error | undefined)?.message ?? (thrown as string);
  // Not every object can be made a string.
  return typeof message === "object" ? kindOf(message) : String(message);
}

/** Quotes text from a model or a caller, short and with no control characters. */
export function quote(text: string): string {
  const short = text.length > 200 ? `${text.slice(0, 200)}...` : text;
  return `"${short.replace(/\p{Cc}/gu, "?")}"`;
}

/** "Float32Array", "Blob", "String". Unlike `instanceof`, it holds for values of another realm. */
export function kindOf(value: unknown): string {
  return (
    (value as Float32Array | undefined)?.[Symbol.toStringTag] ??
    Object.prototype.toString.call(value).slice(8, -1)
  );
}
