export type ParentPort = Pick<MessagePort, "onmessage" | "postMessage">;

/** For a worker's script, in a page or in Node. */
export function withParent(serve: (port: ParentPort) => void): void {
  if ("importScripts" in globalThis) serve(self as unknown as MessagePort);
  else void import("node:worker_threads").then(({ parentPort }) => serve(parentPort as never));
}
