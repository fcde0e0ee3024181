// What the server tells its operator: Prometheus metrics, and a log line for each request.
import type { RequestHandler } from "express";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Scheduler } from "../../node/scheduler.js";
import type { Budget } from "./budget.js";
import type { Budgets } from "./inference.js";
import type { ServedModel } from "./model.js";

/** nginx's status for a request whose client has left. */
const ABANDONED = 499;
const BUCKETS_SECONDS = [
  0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30,
];

/** What the handlers have put in `response.locals`. */
interface Notes {
  /** Only ever a model that is served, so that requests cannot make up series. */
  model?: string;
  id?: string;
  error?: string;
  /** That of a refusal, whose client need not wait for its end. */
  status?: number;
}

export interface LogEntry extends Notes {
  time: string;
  method: string;
  path: string;
  status: number;
  ms: number;
}

/** Gives false if the entry was dropped. */
export type Log = (entry: LogEntry) => boolean;

export function monitor(
  models: ReadonlyMap<string, ServedModel>,
  budgets: Budgets,
  log: Log,
): { registry: Registry; record: RequestHandler } {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const requests = new Counter({
    name: "flatrun_requests_total",
    help: "HTTP requests by status, and by model if they are for inference",
    labelNames: ["model", "status"],
    registers,
  });
  const durations = new Histogram({
    name: "flatrun_request_duration_seconds",
    help: "Successful inference requests, from the first byte in to the last byte out",
    labelNames: ["model"],
    buckets: BUCKETS_SECONDS,
    registers,
  });
  const poolGauge = (name: string, help: string, read: (pool: Scheduler) => number): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: ["model"],
      registers,
      collect() {
        for (const [model, { scheduler }] of models) this.set({ model }, read(scheduler));
      },
    });
  poolGauge("flatrun_pending_runs", "Runs that are under way or waiting", (pool) => pool.pending);
  poolGauge("flatrun_workers", "Runs that can be under way at once", (pool) => pool.size);
  const budgetGauge = (name: string, help: string, read: (budget: Budget) => number): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: ["budget"],
      registers,
      collect() {
        for (const [budget, it] of Object.entries(budgets)) this.set({ budget }, read(it));
      },
    });
  budgetGauge(
    "flatrun_budget_used",
    "Bytes of requests and of answers, and large runs",
    ({ used }) => used,
  );
  budgetGauge("flatrun_budget_waiting", "Requests that wait for room", ({ waiting }) => waiting);
  const droppedLines = new Counter({
    name: "flatrun_log_lines_dropped_total",
    help: "Lines of the log that its reader was too slow for",
    registers,
  });

  const record: RequestHandler = ({ method, path }, response, next) => {
    const start = performance.now();
    let isFinished = false;
    response.once("finish", () => (isFinished = true));
    response.once("close", () => {
      const ms = Number((performance.now() - start).toFixed(2));
      const notes = response.locals as Notes;
      const { model = "", status = isFinished ? response.statusCode : ABANDONED } = notes;
      requests.inc({ model, status });
      if (model && status === 200) durations.observe({ model }, ms / 1000);
      if (!log({ time: new Date().toISOString(), method, path, status, ms, ...notes }))
        droppedLines.inc();
    });
    next();
  };
  return { registry, record };
}
