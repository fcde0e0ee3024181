#include "core/optimize/optimize.h"

#include "core/optimize/rewrite.h"

namespace flatrun {

Status Optimize(Dataflow& flow, FunctionRef<Status()> poll) {
  // Norms are found while each Map is still one function, and attention once its mask is one Map.
  for (const auto rewrite : {ToMap, ComposeViews, FuseNorm, FuseMaps, FuseAttention, FusePadding}) {
    for (int i = 0; i < flow.size(); ++i) {
      FLATRUN_TRY(poll());
      while (!flow.operation(i).is_removed) {
        Rewrite patch = rewrite(flow, flow.operation(i));
        if (patch.why_not != nullptr) break;
        flow.Replace(patch.replaced, std::move(patch.replacement));
      }
    }
  }
  return Ok();
}

}  // namespace flatrun
