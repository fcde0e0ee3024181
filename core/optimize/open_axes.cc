// RESHAPE(x, [3, 384, 64]) -> RESHAPE(x, CONCATENATION(3, 3 * SHAPE(input)[axis], 64)). The new
// nodes follow from shapes, so they are folded whenever those settle, and no delegate sees them.

#include "core/optimize/open_axes.h"

#include <algorithm>
#include <utility>

#include "core/graph/options.h"

namespace flatrun {
namespace {

using enum schema::BuiltinOperator;

// Each axis's number. The zeros after them are the start of a slice, and its spare bytes.
constexpr std::array<int32_t, 2 * kMaxRank + kSpareBytes / 4> kNumbers = {0, 1, 2, 3, 4, 5, 6, 7};

class Writer {
 public:
  Writer(Graph& graph, NodeId id) : graph_(graph), id_(id) {}

  int Constant(const int32_t* values, int count) const {
    return graph_.AddTensor({.type = Type::kInt32,
                             .shape = {count},
                             .is_constant = true,
                             .data = std::as_bytes(std::span(values, count))});
  }

  int Apply(int op, std::vector<int> inputs, TensorInfo output = {.type = Type::kInt32}) const {
    const int tensor = graph_.AddTensor(output);
    graph_.AddNode(op, std::move(inputs), {tensor}).id = id_;
    return tensor;
  }

  int Evaluate(const OpenAxes::Formula& formula, const std::vector<InputAxis>& axes) const {
    std::vector<int> dims;
    for (int i = 0; i < formula.dims.rank(); ++i) {
      int dim = Constant(&formula.dims.dims()[i], 1);
      if (formula.factors[i] != kAbsent) {
        const InputAxis& factor = axes[formula.factors[i]];
        const int shape = Apply(BuiltinOperator_SHAPE, {factor.tensor});
        const int length =
            Apply(BuiltinOperator_GATHER, {shape, Constant(&kNumbers[factor.axis], 1)});
        dim = Apply(BuiltinOperator_MUL, {dim, length});
        if (formula.is_last_index) {
          dim = Apply(BuiltinOperator_SUB, {dim, Constant(&kNumbers[1], 1)});
        }
      }
      dims.push_back(dim);
    }
    return Apply(BuiltinOperator_CONCATENATION, std::move(dims));
  }

  int Crop(int constant, int shape, int rank) const {
    const TensorInfo whole = graph_.tensors[constant];
    const int start = Constant(&kNumbers[kMaxRank], rank);
    return Apply(BuiltinOperator_SLICE, {constant, start, shape},
                 {.name = whole.name, .type = whole.type, .quantization = whole.quantization});
  }

 private:
  Graph& graph_;
  NodeId id_;
};

}  // namespace

void ApplyOpenAxes(Graph& graph, int subgraph, const OpenAxes& open) {
  for (const InputAxis& axis : open.axes) {
    if (axis.subgraph != subgraph) continue;
    graph.tensors[axis.tensor].dynamic_axes |= 1 << axis.axis;
    graph.tensors[axis.tensor].shape.Set(axis.axis, axis.length);
  }
  std::vector<int> shapes(open.formulas.size(), kAbsent);  // The tensor of each formula.
  auto edit = std::ranges::find(open.edits, subgraph, &OpenAxes::Edit::subgraph);
  for (Node& node : std::exchange(graph.nodes, {})) {
    const Writer writer(graph, node.id);
    for (; edit != open.edits.end() && edit->subgraph == subgraph && !node.outputs.empty() &&
           edit->output == node.outputs[0];
         ++edit) {
      const OpenAxes::Formula& formula = open.formulas[edit->formula];
      int& shape = shapes[edit->formula];
      if (shape == kAbsent) shape = writer.Evaluate(formula, open.axes);
      // A RESHAPE may have had its shape in its options.
      if (edit->operand == std::ssize(node.inputs)) node.inputs.push_back(kAbsent);
      int& operand = node.inputs[edit->operand];
      operand = edit->crops ? writer.Crop(operand, shape, formula.dims.rank()) : shape;
    }
    graph.nodes.push_back(std::move(node));
  }
}

}  // namespace flatrun
