#pragma once

#include <utility>

#include "core/optimize/dataflow.h"
#include "core/optimize/operators.h"

namespace flatrun {

// What a rewrite makes of one operation: a patch, or the reason why it has none.
struct Rewrite {
  const char* why_not = nullptr;
  int replaced = kAbsent;
  Operation replacement;
};

inline Rewrite Skip(const char* why_not) { return {why_not}; }

// An internal operator in place of `replaced`, whose time is charged to `node`.
template <typename T>
Rewrite Replace(const Dataflow& flow, const Operation& replaced, T fields, std::vector<int> inputs,
                int node) {
  Operation operation = {.node = node, .inputs = std::move(inputs), .outputs = replaced.outputs};
  operation.Become(std::move(fields));
  return {nullptr, flow.IndexOf(replaced), std::move(operation)};
}

// Each is in a file of its own, under its equation.
Rewrite ToMap(const Dataflow& flow, const Operation& operation);
Rewrite ComposeViews(const Dataflow& flow, const Operation& operation);
Rewrite FuseMaps(const Dataflow& flow, const Operation& operation);
Rewrite FuseNorm(const Dataflow& flow, const Operation& operation);
Rewrite FuseAttention(const Dataflow& flow, const Operation& operation);
Rewrite FusePadding(const Dataflow& flow, const Operation& operation);

}  // namespace flatrun
