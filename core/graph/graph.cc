#include "core/graph/graph.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/graph/options.h"

namespace flatrun {

float Quantization::scale(int channel) const {
  return scales.empty() ? 1 : scales[per_channel() ? channel : 0];
}

int32_t Quantization::zero_point(int channel) const {
  if (zero_points.empty()) return 0;
  return static_cast<int32_t>(zero_points[zero_points.size() > 1 ? channel : 0]);
}

const void* Options::TableOrEmpty(int wanted_tag) const {
  // A vtable with no fields, and then a table that points back at it.
  alignas(4) static constexpr std::array<uint16_t, 4> kEmpty = {4, 4, 4, 0};
  return tag == wanted_tag ? table : &kEmpty[2];
}

Result<Shape> ReadList(const flatbuffers::Vector<int64_t>* list, const char* name) {
  Shape values;
  if (list == nullptr) return values;
  if (list->size() > kMaxRank) return OverLimit("{} has more than {} values", name, kMaxRank);
  for (size_t i = 0; i < list->size(); ++i) {
    int64_t value = 0;
    std::memcpy(&value, list->Data() + i * sizeof value, sizeof value);
    if (!std::in_range<int32_t>(value)) return Invalid("{} holds {}, out of range", name, value);
    values.Append(value);
  }
  return values;
}

bool Node::is_custom() const { return op == schema::BuiltinOperator_CUSTOM; }

std::string Node::OpName() const {
  if (is_custom()) return std::string(custom_name.empty() ? "CUSTOM" : custom_name);
  if (op < schema::BuiltinOperator_MIN || op > schema::BuiltinOperator_MAX) {
    return Format("builtin operator {}", op);
  }
  return schema::EnumNamesBuiltinOperator()[op];
}

void AppendTo(std::string& out, const Node& node) {
  if (node.id.subgraph != 0) AppendFormat(out, "subgraph {}, ", {node.id.subgraph});
  AppendFormat(out, "node {} ({})", {node.id.node, node.OpName()});
}

int Graph::AddTensor(const TensorInfo& tensor) {
  tensors.push_back(tensor);
  return static_cast<int>(tensors.size()) - 1;
}

Node& Graph::AddNode(int op, std::vector<int> inputs, std::vector<int> outputs, Options options) {
  Node& node = nodes.emplace_back();
  node.op = op;
  node.inputs = std::move(inputs);
  node.outputs = std::move(outputs);
  node.options = std::move(options);
  return node;
}

bool HasOpenShape(const Graph& graph) {
  return std::ranges::any_of(graph.inputs, [&](int input) {
    return graph.tensors[input].dynamic_axes != 0 || graph.tensors[input].unknown_rank;
  });
}

}  // namespace flatrun
