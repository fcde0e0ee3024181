// Says where each node runs, in the words of the public API.
import type { NodePlacement } from "../types.js";
import type { Placement } from "./binding.js";

export function describePlacement(
  subgraphs: readonly Placement[][],
  backend: NodePlacement["backend"],
  whyNotGpu?: string,
): NodePlacement[] {
  return subgraphs.flatMap((nodes, subgraph) =>
    nodes.map(({ op, isFolded, delegate, reason: declined }, node): NodePlacement => {
      const place = { subgraph, node, backend, op };
      if (isFolded) return { ...place, backend: "folded" };
      if (backend === "reference") return place;
      if (delegate === "webgpu") return { ...place, backend: delegate };
      const reason = [whyNotGpu, declined].filter(Boolean).join("; ");
      return { ...place, kernel: delegate ? "tuned" : "plain", ...(reason && { reason }) };
    }),
  );
}
