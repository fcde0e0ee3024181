// Every failure is answered with a status and { "error": cause }.
import type { ErrorRequestHandler } from "express";
import { type ErrorCode, FlatrunError, messageOf } from "../../errors.js";
import { inTermsOfFlags } from "../advice.js";

export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const STATUSES: Partial<Record<ErrorCode, number>> = {
  invalid_input: 400,
  run_failed: 400,
  unsupported: 400,
  limit: 400,
  busy: 503,
  disposed: 503,
  timeout: 504,
};

export const answerError: ErrorRequestHandler = (error: unknown, _request, response, next) => {
  if (response.headersSent) return next(error);
  // Express's own errors carry a status too.
  const status =
    error instanceof FlatrunError ? STATUSES[error.code] : (error as Partial<HttpError>).status;
  const message = (response.locals.error = inTermsOfFlags(messageOf(error)));
  if (status === 503) response.set("Retry-After", "1");
  response.status(status ?? 500).json({ error: message });
};
