#include "core/runtime/faults.h"

#include <algorithm>
#include <utility>

#include "core/graph/calls.h"

namespace flatrun {
namespace {

constexpr int kMissingOperators = 0;

}  // namespace

Faults::Faults(const Model& model, const OpResolver& resolver)
    : model_(model), resolver_(resolver), causes_(model.graphs.size(), kAbsent) {
  const auto is_known = [&](const Node& node) { return resolver.Has(node); };
  for (int i = 0; i < std::ssize(causes_); ++i) {
    if (!std::ranges::all_of(model.graphs[i].nodes, is_known)) Spoil(i, kMissingOperators);
  }
}

Status Faults::Absorb(int subgraph, Status status) {
  if (status.code() != Code::kUnsupported) return status;
  messages_.push_back(Status::message());
  Spoil(subgraph, static_cast<int>(messages_.size()) - 1);
  return Ok();
}

void Faults::Spoil(int subgraph, int cause) {
  if (callers_.empty()) {
    callers_.resize(causes_.size());
    for (int caller = 0; caller < std::ssize(causes_); ++caller) {
      for (const Node& node : model_.graphs[caller].nodes) {
        for (const int callee : CalleesOf(model_, node)) callers_[callee].push_back(caller);
      }
    }
  }
  for (std::vector<int> pending = {subgraph}; !pending.empty();) {
    const int next = pending.back();
    pending.pop_back();
    if (Spoils(next)) continue;
    causes_[next] = cause;
    for (const int caller : callers_[next]) pending.push_back(caller);
  }
}

Status Faults::Check(int subgraph) const {
  if (!Spoils(subgraph)) return Ok();
  // Appended whole, since Format cuts long text short.
  std::string& message = Status::message() = messages_[causes_[subgraph]];
  if (causes_[subgraph] == kMissingOperators) {
    std::vector<bool> needed(causes_.size());
    needed[subgraph] = true;
    MarkCallees(model_, needed);
    const char* before = "the model needs operators that flatrun does not have: ";
    for (const std::string& name : resolver_.Missing(model_, needed)) {
      AppendFormat(message, "{}{}", {std::exchange(before, ", "), name});
    }
  }
  return Status(Code::kUnsupported);
}

Status Faults::CheckAnyEntry() const {
  const auto can_run = [&](const SignatureDef& signature) {
    return signature.fault.empty() && !Spoils(signature.subgraph);
  };
  return std::ranges::any_of(model_.signatures, can_run) ? Ok() : Check(0);
}

}  // namespace flatrun
