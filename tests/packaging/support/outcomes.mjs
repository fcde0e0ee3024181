import { askedIds } from "../../text/support/bundles.mjs";
import { expectedAnswer } from "../../text/support/graphs.mjs";

/** What `runTalk` of project/talk.js gives. */
export const ANSWER = expectedAnswer(askedIds("Hi"), 5);

/** What `runSums` of project/sums.js gives when all is well. */
export const ranOn = (threads, backend = "cpu") => ({ backend, threads, right: 1, negated: -1 });

/** Each way to load that takes a file of the package's own, on an isolated page. */
export const MODES = [
  ["on threads", { backend: "cpu", threads: 2 }, ranOn(2)],
  ["with worker: true", { backend: "cpu", threads: 2, worker: true }, ranOn(2)],
  ["on WebGPU", { backend: "webgpu", threads: 1 }, ranOn(1, "webgpu")],
  ["on WebGPU in a worker", { backend: "webgpu", threads: 1, worker: true }, ranOn(1, "webgpu")],
];
