// Every failure is answered with a status and { "error": cause }.
import { Writable } from "node:stream";
import type { ErrorRequestHandler, Request, Response } from "express";
import { type ErrorCode, FlatrunError, messageOf } from "../../errors.js";
import { inTermsOfFlags } from "../advice.js";
import { pace } from "./pacing.js";
import { StallTimer } from "./stall.js";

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

/**
 * Closing a connection that has unread data resets it, and its client may then never see the answer.
 * So the answer is written at once, but ends only when the rest of the body has been thrown away.
 */
function endAfterBody(request: Request, response: Response): void {
  const stall = new StallTimer(() => response.destroy());
  response.once("close", () => stall.stop());
  const write = ({ length }: Buffer, _: unknown, done: () => void): void => {
    stall.record(length);
    pace(length, done);
  };
  request.pipe(new Writable({ write })).on("finish", () => response.end());
}

// Express knows a handler of errors by its four parameters.
// eslint-disable-next-line @typescript-eslint/no-unused-vars
export const answerError: ErrorRequestHandler = (error: unknown, request, response, _next) => {
  // Express's own errors carry a status too.
  const status =
    (error instanceof FlatrunError ? STATUSES[error.code] : (error as Partial<HttpError>).status) ??
    500;
  const message = (response.locals.error = inTermsOfFlags(messageOf(error)));
  if (response.headersSent || response.closed) return void response.destroy();
  const json = Buffer.from(JSON.stringify({ error: message }));
  response.status((response.locals.status = status)).type("json");
  response.set("Content-Length", String(json.length));
  if (status === 503) response.set("Retry-After", "1");
  if (status === 408) response.shouldKeepAlive = false;
  if (request.complete || status === 408) return void response.end(json);
  response.write(json);
  endAfterBody(request, response);
};
