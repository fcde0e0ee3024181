// COMPOSITE(x) or CALL(x) -> the callee's nodes, so that they are planned and fused with the rest.
// A composite means what its decomposition computes, whatever its name, and later rewrites match
// by meaning.
#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/headroom.h"
#include "core/graph/calls.h"
#include "core/graph/graph_size.h"
#include "core/optimize/graph_rewrites.h"
#include "schema/codes_generated.h"

namespace flatrun {
namespace {

// In bytes of bookkeeping: a multiple of the caller's own, and a share of an allowance.
uint64_t InliningBudget(const Model& model, const Graph& caller) {
  constexpr uint64_t kMostGrowth = 16, kMostBytes = 256 << 20, kAllowanceBytes = 16 << 20;
  return std::min(kMostGrowth * SizeOf(caller).bookkeeping_bytes(), kMostBytes) +
         kAllowanceBytes / model.graphs.size();
}

class Inliner {
 public:
  Inliner(Graph& graph, const Model& model, const KernelFacts& kernels)
      : graph_(graph), model_(model), kernels_(kernels), budget_(InliningBudget(model, graph)) {}

  Result<std::vector<int>> Run() {
    Headroom headroom;
    for (Node& node : std::exchange(graph_.nodes, {})) {
      const Graph* callee = AffordableCallee(node);
      if (callee != nullptr) FLATRUN_TRY(headroom.Reserve(spent_.bookkeeping_bytes()));
      if (callee == nullptr || !InlineCall(node, *callee)) graph_.nodes.push_back(std::move(node));
    }
    return std::move(inlined_);
  }

 private:
  bool InlineCall(const Node& call, const Graph& callee) {
    if (!EndsMatch(call, callee)) return false;
    const int base = static_cast<int>(graph_.tensors.size());
    std::vector<int> renamed;
    for (const TensorInfo& tensor : callee.tensors) renamed.push_back(graph_.AddTensor(tensor));
    for (size_t i = 0; i < call.inputs.size(); ++i) renamed[callee.inputs[i]] = call.inputs[i];
    for (size_t i = 0; i < call.outputs.size(); ++i) renamed[callee.outputs[i]] = call.outputs[i];
    for (size_t i = base; i < graph_.tensors.size(); ++i) {
      Quantization& quantization = graph_.tensors[i].quantization;
      for (int* index : {&quantization.scales_tensor, &quantization.zero_points_tensor}) {
        if (*index != kAbsent) *index += base;
      }
    }
    if (!kernels_.is_builtin(call) || !HasPlainNodes(callee)) return false;
    inlined_.push_back(static_cast<int>(&callee - model_.graphs.data()));
    for (const Node& node : callee.nodes) {
      Node& copy = graph_.nodes.emplace_back(node);
      copy.id = call.id;
      for (std::vector<int>* list : {&copy.inputs, &copy.outputs, &copy.intermediates}) {
        for (int& index : *list) index = index == kAbsent ? kAbsent : renamed[index];
      }
    }
    return true;
  }

  const Graph* CalleeOf(const Node& call) const {
    if (call.op != schema::BuiltinOperator_CALL &&
        call.op != schema::BuiltinOperator_STABLEHLO_COMPOSITE) {
      return nullptr;
    }
    const std::vector<int> callees = CalleesOf(model_, call);
    return callees.empty() ? nullptr : &model_.graphs[callees[0]];
  }

  // Looking at a callee is charged like copying it, so that many calls of one cost no more time.
  const Graph* AffordableCallee(const Node& call) {
    const Graph* callee = CalleeOf(call);
    if (callee == nullptr || spent_.bookkeeping_bytes() > budget_) return nullptr;
    spent_.Add(*callee);
    return spent_.bookkeeping_bytes() <= budget_ ? callee : nullptr;
  }

  // A copy of the callee must mean the same: it has no variable, and each output is a tensor of its
  // own that a node writes.
  bool EndsMatch(const Node& call, const Graph& callee) const {
    if (!SameEnds(call.inputs, callee, callee.inputs) ||
        !SameEnds(call.outputs, callee, callee.outputs) ||
        std::ranges::any_of(callee.tensors, &TensorInfo::is_variable)) {
      return false;
    }
    std::vector<int> ends(callee.tensors.size());
    for (const std::vector<int>* list : {&callee.inputs, &callee.outputs}) {
      for (const int end : *list) {
        if (ends[end]++ > 0 || callee.tensors[end].is_constant) return false;
      }
    }
    return true;
  }

  bool HasPlainNodes(const Graph& callee) const {
    return std::ranges::none_of(callee.nodes, [&](const Node& node) {
      return node.is_custom() || !kernels_.is_builtin(node) || kernels_.is_stateful(node);
    });
  }

  bool SameEnds(const std::vector<int>& outer, const Graph& callee,
                const std::vector<int>& inner) const {
    return std::ranges::equal(outer, inner, [&](int a, int b) {
      if (a == kAbsent) return false;
      const TensorInfo &ours = graph_.tensors[a], &theirs = callee.tensors[b];
      return ours.type == theirs.type && !ours.is_variable && !ours.quantization.per_channel() &&
             ours.quantization.in_tensors() == theirs.quantization.in_tensors() &&
             std::ranges::equal(ours.quantization.scales, theirs.quantization.scales) &&
             std::ranges::equal(ours.quantization.zero_points, theirs.quantization.zero_points);
    });
  }

  Graph& graph_;
  const Model& model_;
  const KernelFacts& kernels_;
  uint64_t budget_;
  GraphSize spent_;
  std::vector<int> inlined_;
};

}  // namespace

Result<std::vector<int>> InlineCalls(Graph& graph, const Model& model, const KernelFacts& kernels) {
  return Inliner(graph, model, kernels).Run();
}

}  // namespace flatrun
