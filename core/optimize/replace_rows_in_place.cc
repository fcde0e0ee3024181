// CONCATENATION(list[:i], row, list[i + 1:]) -> DYNAMIC_UPDATE_SLICE(list, row, i), which can work
// in place. TensorFlow's converter writes the first for each step of a recurrent layer, and it
// copies the whole list.
#include <algorithm>
#include <cstring>

#include "core/graph/options.h"
#include "core/optimize/graph_rewrites.h"

namespace flatrun {
namespace {

using enum schema::BuiltinOperator;

class RowMatcher {
 public:
  RowMatcher(const Graph& graph, const Edges& edges) : graph_(graph), edges_(edges) {}

  // The node that joins parts along their first axis to give the tensor.
  Node* Joined(int tensor, size_t parts) const {
    Node* join = edges_.Producer(tensor, BuiltinOperator_CONCATENATION, parts);
    if (join == nullptr) return nullptr;
    const auto& options = join->options.As<schema::ConcatenationOptions>();
    return options.axis() == 0 && options.fused_activation_function() == 0 ? join : nullptr;
  }

  // Whether the tensor is a constant list of this int32 alone.
  bool IsAll(int tensor, int32_t value) const {
    const TensorInfo& info = graph_.tensors[tensor];
    if (!info.is_constant || info.sparsity != nullptr || info.type != Type::kInt32 ||
        Count(info.shape) > kMaxRank) {
      return false;
    }
    const std::span list(reinterpret_cast<const int32_t*>(info.data.data()), Count(info.shape));
    return std::ranges::count(list, value) == std::ssize(list);
  }

  // Given a list [i, rest, rest, ...], the tensor of i before any reshape, or kAbsent.
  int Head(int list, int32_t rest) const {
    const Node* join = Joined(list, 2);
    if (join == nullptr || !IsAll(join->inputs[1], rest)) return kAbsent;
    const Node* reshape = edges_.Producer(join->inputs[0], BuiltinOperator_RESHAPE, 2);
    return reshape == nullptr ? join->inputs[0] : reshape->inputs[0];
  }

  bool IsSuccessor(int next, int index) const {
    const Node* add = edges_.Producer(next, BuiltinOperator_ADD, 2);
    return add != nullptr && add->inputs[0] == index && IsAll(add->inputs[1], 1) &&
           add->options.As<schema::AddOptions>().fused_activation_function() == 0;
  }

  // Whether the tensor's first dimension is 1, whatever the shapes of the inputs.
  bool IsOneRow(int tensor) const {
    if (const Node* expand = edges_.Producer(tensor, BuiltinOperator_EXPAND_DIMS, 2)) {
      return IsAll(expand->inputs[1], 0);
    }
    const Node* reshape = edges_.Producer(tensor, BuiltinOperator_RESHAPE, 2);
    if (reshape == nullptr) return false;
    const TensorInfo& shape = graph_.tensors[reshape->inputs[1]];
    return shape.is_constant && shape.sparsity == nullptr && shape.type == Type::kInt32 &&
           shape.shape.rank() == 1 && shape.shape[0] > 0 &&
           *reinterpret_cast<const int32_t*>(shape.data.data()) == 1;
  }

  // Whether the parts and their join hold plain numbers of one type, so that joining only copies.
  bool AreAlike(const Node& join, int list) const {
    const auto is_alike = [&](int tensor) {
      const TensorInfo& info = graph_.tensors[tensor];
      return info.type == graph_.tensors[list].type && info.quantization.scales.empty();
    };
    return is_alike(list) && is_alike(join.outputs[0]) &&
           std::ranges::all_of(join.inputs, is_alike);
  }

  // Whether a slice's constant list has one entry for each of `rank` axes, and so has its other.
  bool HasRank(const Node& slice, int constant, int joined, int rank) const {
    const int rest = Joined(slice.inputs[joined], 2)->inputs[1];
    return graph_.tensors[slice.inputs[constant]].shape == Shape{rank} &&
           graph_.tensors[rest].shape == Shape{rank - 1};
  }

 private:
  const Graph& graph_;
  const Edges& edges_;
};

}  // namespace

void ReplaceRowsInPlace(Graph& graph, const KernelFacts& kernels) {
  if (!kernels.is_builtin({.op = BuiltinOperator_DYNAMIC_UPDATE_SLICE})) return;
  const Edges edges(graph, kernels);
  const RowMatcher matcher(graph, edges);
  for (int tensor = 0; tensor < std::ssize(graph.tensors); ++tensor) {
    Node* join = matcher.Joined(tensor, 3);
    if (join == nullptr) continue;
    const int row = join->inputs[1];
    Node* before = edges.Producer(join->inputs[0], BuiltinOperator_SLICE, 3);
    Node* after = edges.Producer(join->inputs[2], BuiltinOperator_SLICE, 3);
    if (before == nullptr || after == nullptr || edges.reads(join->inputs[0]) > 1 ||
        edges.reads(join->inputs[2]) > 1) {
      continue;
    }
    const int list = before->inputs[0], index = matcher.Head(before->inputs[2], -1);
    if (after->inputs[0] != list || graph.tensors[list].is_variable || index == kAbsent ||
        !matcher.IsAll(before->inputs[1], 0) || !matcher.IsAll(after->inputs[2], -1) ||
        !matcher.IsSuccessor(matcher.Head(after->inputs[1], 0), index) || !matcher.IsOneRow(row) ||
        !matcher.AreAlike(*join, list)) {
      continue;
    }
    const int zeros = matcher.Joined(after->inputs[1], 2)->inputs[1];
    const int rank = 1 + Count(graph.tensors[zeros].shape);
    if (!matcher.HasRank(*before, 1, 2, rank) || !matcher.HasRank(*after, 2, 1, rank)) continue;
    *join = {.op = BuiltinOperator_DYNAMIC_UPDATE_SLICE,
             .inputs = {list, row, index, zeros},
             .outputs = join->outputs,
             .id = join->id,
             .replaces_whole_rows = true};
    before->op = after->op = kAbsent;
    before->outputs = after->outputs = {kAbsent};
  }
  std::erase_if(graph.nodes,
                [](const Node& node) { return std::ranges::count(node.outputs, kAbsent) > 0; });
}

}  // namespace flatrun
