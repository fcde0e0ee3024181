#include "tests/fuzz/mutations.h"

#include <algorithm>

#include "core/graph/graph.h"
#include "kernels/ops/builtin_ops.h"
#include "tests/fuzz/option_mutations.h"
#include "tests/fuzz/tensor_mutations.h"
#include "tests/fuzz/unpack.h"

namespace flatrun::test {
namespace {

using Role = Literal::Role;
constexpr size_t kMostNodes = 12;

bool IsWritten(const GraphBuilder& graph, int tensor) {
  return std::ranges::any_of(graph.nodes, [&](const NodeSpec& node) {
    return std::ranges::count(node.outputs, tensor) > 0;
  });
}

class Mutator {
 public:
  Mutator(Dice& dice, ModelBuilder& model)
      : dice_(dice),
        model_(model),
        graph_(dice.OneIn(2) ? model.graphs[0] : dice.Member(model.graphs)) {}

  void MutateOnce() {
    if (graph_.tensors.empty() || graph_.nodes.empty()) return;
    const int index = dice_.Below(graph_.tensors.size());
    Literal& tensor = graph_.tensors[index];
    NodeSpec& node = dice_.Member(graph_.nodes);
    // One case for each share of the dice.
    // clang-format off
    switch (dice_.Below(24)) {
      case 0: case 1: case 2: return MutateShape(dice_, tensor);
      case 3: case 4: case 5: return ReplaceDimension(tensor.dims);
      case 6: return InsertAxis(static_cast<int>(tensor.dims.size()));
      case 7: case 8: case 9: case 10: return MutateValues(dice_, Operand(node));
      case 11: return Retype(dice_, tensor, AnyType());
      case 12: return ReplaceType(tensor.type);
      case 13: case 14: return MutateQuantization(dice_, tensor);
      case 15: MutateSparsity(dice_, tensor); return ChangeRole(index);
      case 16: return Reconnect(node);
      case 17: return ChangeOperator(node);
      case 18: return ChangeNodes();
      case 19: return MutateList(dice_, dice_.OneIn(4) ? graph_.inputs : graph_.outputs, index);
      default: return MutateOptions(dice_, node.options);
    }
    // clang-format on
  }

 private:
  Type AnyType() {
    if (dice_.OneIn(3)) return static_cast<Type>(dice_.Below(kTypeCount));
    return dice_.OneOf({Type::kFloat32, Type::kInt8, Type::kUInt8, Type::kInt16, Type::kInt32,
                        Type::kInt64, Type::kFloat16});
  }

  Literal& Operand(const NodeSpec& node) {
    const int index = node.inputs.empty() ? kAbsent : dice_.Member(node.inputs);
    return graph_.tensors[std::max(index, 0)];
  }

  template <typename Change>
  void ForEachTensor(Change change) {
    for (GraphBuilder& graph : model_.graphs) std::ranges::for_each(graph.tensors, change);
  }

  // These three change every tensor alike, so that operands still fit one another.
  void ReplaceDimension(const Ints& dims) {
    if (dims.empty()) return;
    const int from = dice_.Member(dims), to = dice_.Dimension();
    ForEachTensor([&](Literal& tensor) { std::ranges::replace(tensor.dims, from, to); });
  }

  void InsertAxis(int rank) {
    const int axis = dice_.Below(rank + 1), size = dice_.Dimension();
    ForEachTensor([&](Literal& tensor) {
      if (std::ssize(tensor.dims) == rank) tensor.dims.insert(tensor.dims.begin() + axis, size);
    });
  }

  void ReplaceType(Type from) {
    const Type to = AnyType();
    ForEachTensor([&](Literal& tensor) {
      if (tensor.type == from) Retype(dice_, tensor, to);
    });
  }

  void ChangeRole(int index) {
    Literal& tensor = graph_.tensors[index];
    const bool is_written = IsWritten(graph_, index);
    if (dice_.OneIn(is_written ? 2 : 8)) {
      tensor.role = Role::kVariable;
    } else if (!is_written) {
      tensor.role = Role::kConstant;
      if (std::erase(graph_.inputs, index) == 0) graph_.inputs.push_back(index);
    }
  }

  void Reconnect(NodeSpec& node) {
    const int other = dice_.Between(kAbsent, static_cast<int>(graph_.tensors.size()) - 1);
    if (!dice_.OneIn(4)) return MutateList(dice_, node.inputs, other);
    if (dice_.OneIn(4)) return MutateList(dice_, node.intermediates, other);
    if (node.outputs.empty()) return;
    if (dice_.OneIn(2)) {
      node.outputs.push_back(Twin(node.outputs.back()));
    } else {
      std::erase(graph_.outputs, node.outputs.back());
      node.outputs.pop_back();
    }
  }

  void ChangeOperator(NodeSpec& node) {
    const OpEntry& entry = dice_.Member(BuiltinOps());
    node.op = entry.custom_name != nullptr ? entry.custom_name : Node{.op = entry.op}.OpName();
  }

  // Drops the last node, or repeats one, perhaps on its own result.
  void ChangeNodes() {
    if (graph_.nodes.size() > 1 && dice_.OneIn(2)) {
      for (const int output : graph_.nodes.back().outputs) std::erase(graph_.outputs, output);
      graph_.nodes.pop_back();
      for (const int output : graph_.nodes.back().outputs) graph_.outputs.push_back(output);
    } else if (graph_.nodes.size() < kMostNodes) {
      NodeSpec copy = dice_.Member(graph_.nodes);
      if (!copy.inputs.empty() && !copy.outputs.empty() && dice_.OneIn(2)) {
        dice_.Member(copy.inputs) = copy.outputs[0];
      }
      for (int& output : copy.outputs) output = Twin(output);
      graph_.nodes.push_back(copy);
    }
  }

  // A new output of the graph, declared like the tensor.
  int Twin(int index) {
    graph_.tensors.push_back(Literal(graph_.tensors[std::max(index, 0)]));
    return graph_.outputs.emplace_back(graph_.tensors.size() - 1);
  }

  Dice& dice_;
  ModelBuilder& model_;
  GraphBuilder& graph_;
};

// What is too large for a constant becomes an input, whose stored values are repeated.
ModelFile Finish(ModelBuilder& model) {
  for (GraphBuilder& graph : model.graphs) {
    for (int i = 0; i < std::ssize(graph.tensors); ++i) {
      const bool is_input = std::ranges::count(graph.inputs, i) > 0;
      if (!Refit(graph.tensors[i]) && !is_input) graph.inputs.push_back(i);
    }
  }
  return model.Write();
}

// Makes the nodes of `graph` read `result` in place of `operand`, and fit it if they can.
void Adopt(Dice& dice, GraphBuilder& graph, int operand, const Literal& result) {
  const Literal before = graph.tensors[operand];
  for (Literal& tensor : graph.tensors) {
    if (tensor.type == before.type && before.type != result.type) Retype(dice, tensor, result.type);
    if (tensor.dims == before.dims) {
      tensor.dims = result.dims;
    } else if (!before.dims.empty() && !result.dims.empty()) {
      std::ranges::replace(tensor.dims, before.dims.back(), result.dims.back());
    }
    if (tensor.scales == before.scales && tensor.zero_points == before.zero_points &&
        tensor.type == result.type && result.scales.size() == 1) {
      tensor = tensor.Quantized(result.scales[0],
                                result.zero_points.empty() ? 0 : result.zero_points[0]);
    }
  }
}

}  // namespace

ModelFile Mutate(Bytes file, uint32_t seed) {
  std::optional<ModelBuilder> model = Unpack(file);
  if (!model) return {file.begin(), file.end()};
  Dice dice(seed);
  for (int left = dice.OneOf({1, 1, 1, 2, 2, 3}); left > 0; --left) {
    Mutator(dice, *model).MutateOnce();
  }
  return Finish(*model);
}

ModelFile Splice(Bytes first, Bytes second, uint32_t seed) {
  std::optional<ModelBuilder> model = Unpack(first), donor = Unpack(second);
  if (!model || !donor) return {first.begin(), first.end()};
  Dice dice(seed);
  GraphBuilder &graph = dice.Member(model->graphs), &tail = donor->graphs[0];
  if (graph.outputs.empty() || tail.inputs.empty() ||
      graph.nodes.size() + tail.nodes.size() > kMostNodes) {
    return Mutate(first, seed);
  }

  const int joint = dice.Member(graph.outputs), base = static_cast<int>(graph.tensors.size());
  const int operand = dice.OneIn(4) ? dice.Member(tail.inputs) : tail.inputs[0];
  Adopt(dice, tail, operand, graph.tensors[joint]);
  const auto renamed = [&](int index) {
    return index == operand ? joint : index == kAbsent ? kAbsent : base + index;
  };
  graph.tensors.insert(graph.tensors.end(), tail.tensors.begin(), tail.tensors.end());
  for (NodeSpec& node : tail.nodes) {
    for (Ints* list : {&node.inputs, &node.outputs, &node.intermediates}) {
      std::ranges::transform(*list, list->begin(), renamed);
    }
    graph.nodes.push_back(node);
  }
  // A called subgraph must keep the number of its ends, so there the new inputs stay constants.
  if (&graph == &model->graphs[0]) {
    for (const int input : tail.inputs) {
      if (input != operand) graph.inputs.push_back(renamed(input));
    }
    // Only a result that nobody else reads can be fused.
    if (!dice.OneIn(4)) std::erase(graph.outputs, joint);
    for (const int output : tail.outputs) graph.outputs.push_back(renamed(output));
  } else if (!tail.outputs.empty()) {
    std::ranges::replace(graph.outputs, joint, renamed(tail.outputs[0]));
  }
  for (size_t i = model->graphs.size(); i < donor->graphs.size(); ++i) {
    model->graphs.push_back(donor->graphs[i]);
  }
  return Finish(*model);
}

}  // namespace flatrun::test
