#pragma once

#include <string>
#include <vector>

#include "core/graph/model.h"
#include "core/runtime/op_resolver.h"

namespace flatrun {

// Which subgraphs need something that flatrun does not have. Such a subgraph spoils those that call
// it, and no others.
class Faults {
 public:
  // Starts with the subgraphs that have an operator which the resolver lacks.
  Faults(const Model& model, const OpResolver& resolver);

  // Passes on any status but kUnsupported, which it records as the subgraph's fault.
  Status Absorb(int subgraph, Status status);
  bool Spoils(int subgraph) const { return causes_[subgraph] != kAbsent; }
  // Fails with the cause if the subgraph cannot run.
  Status Check(int subgraph) const;
  // Fails if neither the first subgraph nor any signature can run.
  Status CheckAnyEntry() const;

 private:
  void Spoil(int subgraph, int cause);

  const Model& model_;
  const OpResolver& resolver_;
  std::vector<std::vector<int>> callers_;
  std::vector<int> causes_;  // By subgraph: an index into messages_, or kAbsent.
  // The first stands for missing operators, which are listed when someone asks.
  std::vector<std::string> messages_{1};
};

}  // namespace flatrun
