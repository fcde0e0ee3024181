#pragma once

#include <cstdint>

#include "core/base/status.h"
#include "core/graph/model.h"

namespace flatrun {

// How many parts one or more graphs have.
struct GraphSize {
  void Add(const Graph& graph);
  // A generous bound on the containers and objects that reading and preparing them makes.
  uint64_t bookkeeping_bytes() const;
  // Fails past a limit of limits.h.
  Status CheckCounts() const;
  // Fails if the bookkeeping is large, and larger than the model's memory cap.
  Status CheckCap(const Model& model) const;

  uint64_t subgraphs = 0, nodes = 0, tensors = 0, operands = 0;
};

GraphSize SizeOf(const Graph& graph);
GraphSize SizeOf(const Model& model);

// Any number of tensors may share one long name, and a host copies it for each. The model's indices
// must be valid.
Status CheckDescribedBytes(const Model& model);

}  // namespace flatrun
