// Reads where each node runs, as `interpreter_placement` of wasm/interpreter.cc says it.
import type { NodePlacement } from "../types.js";
import type { Reply } from "./reply.js";

function readNode(
  reply: Reply,
  place: Omit<NodePlacement, "op">,
  whyNotGpu?: string,
): NodePlacement {
  const node = { ...place, op: reply.text() };
  const [isFolded, delegate, declined] = [reply.int(), reply.text(), reply.text()];
  if (isFolded) return { ...node, backend: "folded" };
  if (node.backend === "reference") return node;
  if (delegate === "webgpu") return { ...node, backend: delegate };
  const reason = [whyNotGpu, declined].filter(Boolean).join("; ");
  return { ...node, kernel: delegate ? "tuned" : "plain", ...(reason && { reason }) };
}

export function readPlacement(
  reply: Reply,
  backend: NodePlacement["backend"],
  whyNotGpu?: string,
): NodePlacement[] {
  const readSubgraph = (subgraph: number): NodePlacement[] =>
    reply.list((node) => readNode(reply, { subgraph, node, backend }, whyNotGpu));
  return reply.list(readSubgraph).flat();
}
