// The routes of the Open Inference Protocol.
import express, { type Express, type Request, type RequestHandler } from "express";
import { quote } from "../../errors.js";
import { runnerOf } from "../signature.js";
import { VERSION } from "../version.js";
import { metadataOf } from "./codec/datatypes.js";
import type { EntryTensors } from "./codec/request.js";
import { answerError, HttpError } from "./errors.js";
import { type InferenceOptions, InferenceService, MODEL_VERSION } from "./inference.js";
import type { ServedModel } from "./model.js";
import { type Log, monitor } from "./monitoring.js";

const MODEL = "/v2/models/:name{/versions/:version}";

export interface AppOptions extends InferenceOptions {
  log: Log;
  /** Aborted once the server has begun to stop. */
  stopping: AbortSignal;
}

export function createApp(models: ReadonlyMap<string, ServedModel>, options: AppOptions): Express {
  const { log, stopping } = options;
  const service = new InferenceService([...models.values()], options);
  const { registry, record } = monitor(models, service.budgets, log);

  function modelOf({ params }: Request): { name: string; model: ServedModel } {
    const { name, version = MODEL_VERSION } = params as { name: string; version?: string };
    const model = models.get(name);
    if (model && version === MODEL_VERSION) return { name, model };
    const names = [...models.keys()].map(quote).join(", ");
    const message = model
      ? `${quote(name)} has no version ${quote(version)}, only ${MODEL_VERSION}`
      : `There is no model ${quote(name)}; the models are ${names}`;
    throw new HttpError(404, message);
  }

  const answerInference: RequestHandler = (request, response) => {
    const { name, model } = modelOf(request);
    response.locals.model = name;
    return service.answer(name, model, request, response);
  };

  const readiness = (): [status: number, ready: boolean] =>
    stopping.aborted ? [503, false] : [200, true];

  return express()
    .disable("x-powered-by")
    .disable("etag")
    .use(record)
    .post(`${MODEL}/infer`, answerInference)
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
      const { name, model } = modelOf(request);
      const signature = request.query.signature as string | undefined;
      const { inputs, outputs } = runnerOf<EntryTensors>(model.tensors, signature);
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
