// The routes of the Open Inference Protocol.
import express, { type Express, type Request, type RequestHandler } from "express";
import { messageOf, quote } from "../../errors.js";
import type { Pool } from "../../node/types.js";
import { runnerOf, signatureNaming } from "../signature.js";
import { VERSION } from "../version.js";
import { HEADER_LENGTH } from "./binary.js";
import { metadataOf } from "./datatypes.js";
import { answerError, HttpError } from "./errors.js";
import { infer, MODEL_VERSION } from "./inference.js";
import { type LogEntry, monitor } from "./monitoring.js";
import { parseRequest } from "./request.js";

const MODEL = "/v2/models/:name{/versions/:version}";
const LOGGED_ID_LENGTH = 128;

export interface AppOptions {
  maxBodyBytes: number;
  timeoutMs: number;
  log: (entry: LogEntry) => void;
  /** Aborted once the server has begun to stop. */
  stopping: AbortSignal;
}

function readBody(limit: number): RequestHandler {
  const read = express.raw({ limit, type: () => true });
  const tooLarge = (): HttpError =>
    new HttpError(413, `The body is over the limit of ${limit} bytes`);
  return (request, response, next) => {
    // Express would take in all of it before it answers.
    if (Number(request.get("Content-Length")) > limit) throw tooLarge();
    read(request, response, (error?: unknown) => {
      if (!error) return next();
      const { status } = error as HttpError;
      const unreadable = new HttpError(status, `The body cannot be read: ${messageOf(error)}`);
      next(status === 413 ? tooLarge() : unreadable);
    });
  };
}

export function createApp(pools: ReadonlyMap<string, Pool>, options: AppOptions): Express {
  const { maxBodyBytes, timeoutMs, log, stopping } = options;
  const { registry, record } = monitor(pools, log);

  function modelOf({ params }: Request): { name: string; pool: Pool } {
    const { name, version = MODEL_VERSION } = params as { name: string; version?: string };
    const pool = pools.get(name);
    if (pool && version === MODEL_VERSION) return { name, pool };
    const names = [...pools.keys()].map(quote).join(", ");
    const message = pool
      ? `${quote(name)} has no version ${quote(version)}, only ${MODEL_VERSION}`
      : `There is no model ${quote(name)}; the models are ${names}`;
    throw new HttpError(404, message);
  }

  const findModel: RequestHandler = (request, response, next) => {
    response.locals.model = modelOf(request).name;
    next();
  };

  const answerInference: RequestHandler = async (request, response) => {
    const { name, pool } = modelOf(request);
    const body = (request.body as Buffer | undefined) ?? Buffer.alloc(0);
    const inference = parseRequest(body, request.get(HEADER_LENGTH));
    response.locals.id = inference.id?.slice(0, LOGGED_ID_LENGTH);
    const names = inference.inputs.map((input) => input.name);
    const runner = runnerOf(pool, inference.parameters?.signature ?? signatureNaming(pool, names));

    if (response.closed) return;
    const abandoned = new AbortController();
    response.once("close", () => response.writableEnded || abandoned.abort("The client has left"));
    const { signal } = abandoned;
    const { json, binary } = await infer(name, runner, inference, { signal, timeoutMs });
    if (binary.length === 0) return void response.type("json").send(json);
    response.set(HEADER_LENGTH, String(json.length)).send(Buffer.concat([json, ...binary]));
  };

  const readiness = (): [status: number, ready: boolean] =>
    stopping.aborted ? [503, false] : [200, true];

  return express()
    .disable("x-powered-by")
    .disable("etag")
    .use(record)
    .post(`${MODEL}/infer`, findModel, readBody(maxBodyBytes), answerInference)
    .get("/v2", (_, response) => {
      response.json({ name: "flatrun", version: VERSION, extensions: ["binary_tensor_data"] });
    })
    .get("/v2/health/live", (_, response) => {
      response.json({ live: true });
    })
    .get("/v2/health/ready", (_, response) => {
      const [status, ready] = readiness();
      response.status(status).json({ live: true, ready });
    })
    .get(`${MODEL}/ready`, (request, response) => {
      const [status, ready] = readiness();
      response.status(status).json({ name: modelOf(request).name, ready });
    })
    .get(MODEL, (request, response) => {
      const { name, pool } = modelOf(request);
      const { inputs, outputs } = runnerOf(pool, request.query.signature as string | undefined);
      response.json({
        name,
        versions: [MODEL_VERSION],
        platform: "tensorflow_lite",
        inputs: metadataOf(inputs),
        outputs: metadataOf(outputs),
      });
    })
    .get("/metrics", async (_, response) => {
      response.set("Content-Type", registry.contentType).send(await registry.metrics());
    })
    .use(({ method, path }) => {
      throw new HttpError(404, `There is no ${method} ${quote(path)}`);
    })
    .use(answerError);
}
