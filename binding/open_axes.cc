// The export for language models. The common wasm binaries lack it, and with it the tracer.
#include <utility>

#include "binding/boundary.h"
#include "binding/model.h"
#include "core/base/headroom.h"
#include "core/plan/trace_axes.h"
#include "kernels/ops/builtin_ops.h"

namespace flatrun {

// The argument is `wanted` InputAxis, and then the CarriedEnds. It lists the axes that are open in
// the tuned interpreters that follow. A model that cannot be traced has none.
FLATRUN_FUNCTION(model_open_axes, const uint32_t*, ModelHandle* handle, size_t wanted) {
  const std::span axes(reinterpret_cast<const InputAxis*>(Argument().data()), wanted);
  const std::span carried(reinterpret_cast<const CarriedEnds*>(axes.data() + wanted),
                          (Argument().size() - axes.size_bytes()) / sizeof(CarriedEnds));
  Headroom headroom;
  if (!headroom.Reserve(Argument().size() * sizeof(Tensor)).ok()) return nullptr;
  // JavaScript makes its custom kernels only for an interpreter that it holds.
  Result<OpenAxes> traced = TraceAxes(
      handle->model,
      {.resolver = OpResolver(BuiltinOps()), .carried = {carried.begin(), carried.end()}}, axes);
  handle->open_axes = std::make_shared<OpenAxes>(std::move(traced.value));
  Reply out;
  out.Word(handle->open_axes->axes.size());
  for (const InputAxis& axis : handle->open_axes->axes) {
    for (const int word : {axis.subgraph, axis.tensor, axis.axis}) out.Word(word);
  }
  return out.words();
}

}  // namespace flatrun
