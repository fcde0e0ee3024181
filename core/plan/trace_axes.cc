// Follows the inputs' axes through the nodes, since a size says nothing: 128 may be the rows of a
// prompt and the width of a head. Each axis starts with a variable for its length. Variables whose
// axes line up are united, and one that meets a size of the file, or a node that is not understood
// here, is united with kFixed.

#include "core/plan/trace_axes.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <utility>

#include "core/base/headroom.h"
#include "core/graph/options.h"
#include "core/optimize/descriptions.h"
#include "core/optimize/view.h"
#include "core/plan/compile.h"

namespace flatrun {
namespace {

using enum schema::BuiltinOperator;

constexpr int kFixed = 0;

// An axis that is [any, the variable's length, inner], merged into one.
struct Label {
  int variable = kFixed, inner = 1;
};
using Labels = std::array<Label, kMaxRank>;

// Where an input's axis goes, if not to an axis of the output.
enum Place : int8_t { kSummed = kMaxRank, kAnywhere, kNowhere };

Place PlaceInProduct(const MatMul& sizes, int input, int from_end, int output_rank) {
  const bool is_transposed = input == 0 ? sizes.left_is_transposed : sizes.right_is_transposed;
  if (from_end > 2) return static_cast<Place>(output_rank - from_end);
  const bool is_depth = ((from_end == 1) == (input == 0)) != is_transposed;
  return is_depth ? kSummed : static_cast<Place>(output_rank - 2 + input);
}

// For a node that keeps the order of its axes.
int PlaceOf(const OpContext& op, int input, int axis) {
  const Description description = op.description();
  const Tensor &tensor = op.input(input), &output = op.output(0);
  const int added = output.rank() - tensor.rank();
  if (description.As<Elementwise>() != nullptr || description.As<Softmax>() != nullptr) {
    return axis + added;
  }
  if (const auto* sizes = description.As<MatMul>()) {
    return PlaceInProduct(*sizes, input, tensor.rank() - axis, output.rank());
  }
  if (const auto* reduction = description.As<Reduction>()) {
    if (input > 0 || (reduction->axes >> axis & 1) != 0) return kNowhere;
    return added == 0 ? axis : axis - std::popcount(reduction->axes & ((1U << axis) - 1));
  }
  switch (op.node().op) {
    case BuiltinOperator_BROADCAST_TO:
      return input == 0 ? axis + added : kNowhere;
    case BuiltinOperator_CONCATENATION:
      return added == 0 ? axis : kNowhere;
    case BuiltinOperator_EMBEDDING_LOOKUP:
      return input == 0 ? axis : kNowhere;
    case BuiltinOperator_GATHER:
      return input == 1 && op.options<schema::GatherOptions>().axis() == 0 ? axis : kNowhere;
    case BuiltinOperator_DYNAMIC_UPDATE_SLICE:
      if (input > 1) return kNowhere;
      // The caller keeps an update inside its operand. One that fills an axis has to follow it.
      return input == 0 || tensor.dim(axis) == output.dim(axis) ? axis : kAnywhere;
    default:
      return kNowhere;
  }
}

int StrideOf(const Tensor& tensor, int axis) { return Count(tensor.dims().subspan(axis + 1)); }

// How far apart a view puts `extent` elements that are `stride` apart in its input, or 0 unless one
// of its loops takes them all.
int StrideThrough(const View& view, int stride, int extent) {
  int place = view.count();
  for (const auto [count, step] : view.axes()) {
    place /= count;
    if (step > 0 && stride % step == 0 && count % (int64_t{stride} / step * extent) == 0) {
      return place * (stride / step);
    }
  }
  return 0;
}

class Tracer {
 public:
  explicit Tracer(std::span<const InputAxis> wanted) : wanted_(wanted) {}

  Result<OpenAxes> Run(Interpreter& interpreter) {
    for (const InputAxis& axis : wanted_) {
      extents_.push_back(interpreter.subgraph(axis.subgraph).tensor(axis.tensor).dim(axis.axis));
    }
    Headroom headroom;
    for (index_ = 0; index_ < interpreter.subgraph_count(); ++index_) {
      Subgraph& subgraph = interpreter.subgraph(index_);
      if (!subgraph.is_entry()) continue;
      FLATRUN_TRY(headroom.Reserve(subgraph.bookkeeping_bytes() + 2 * kept_bytes()));
      TraceSubgraph(subgraph);
    }
    return Conclude();
  }

 private:
  struct Variable {
    int parent, extent;
    int length = 0;  // Above 0 if it is opened.
  };
  // An edit, should any of these labels be opened.
  struct Candidate {
    OpenAxes::Edit edit;
    Shape shape;
    Labels labels;
    bool is_last_index = false;
  };
  struct LabelledAxis {
    InputAxis axis;
    int variable;
  };

  uint64_t kept_bytes() const {
    return candidates_.size() * sizeof(Candidate) + inputs_.size() * sizeof(Labels) +
           variables_.size() * sizeof(Variable);
  }

  int Find(int variable) {
    while (variables_[variable].parent != variable) {
      variable = variables_[variable].parent = variables_[variables_[variable].parent].parent;
    }
    return variable;
  }

  void Fix(Label label) { variables_[Find(label.variable)].parent = kFixed; }

  void Meet(Label a, Label b) {
    const int first = Find(a.variable), second = Find(b.variable);
    if (a.inner != b.inner || variables_[first].extent != variables_[second].extent) {
      Fix(a);
      Fix(b);
    } else {
      variables_[std::max(first, second)].parent = std::min(first, second);
    }
  }

  // For an axis that has no history. Only one that is as long as a wanted one could follow that.
  Label NewLabel(int extent) {
    if (extent < 2 || std::ranges::count(extents_, extent) == 0) return {};
    variables_.push_back({static_cast<int>(variables_.size()), extent});
    return {variables_.back().parent};
  }

  Labels NewLabels(const Tensor& tensor) {
    Labels labels;
    for (int axis = 0; axis < tensor.rank(); ++axis) labels[axis] = NewLabel(tensor.dim(axis));
    return labels;
  }

  void Define(int index, const Tensor& tensor, const Labels& labels) {
    labels_[index] = labels;
    // Its scales, or a variable's shape, would not follow.
    const Quantization& scaling = tensor.quantization();
    if (scaling.per_channel() || scaling.in_tensors() || tensor.info().is_variable) FixAll(index);
  }

  void FixAll(int tensor) {
    if (tensor == kAbsent) return;
    for (const Label label : labels_[tensor]) Fix(label);
  }

  void TraceSubgraph(Subgraph& subgraph) {
    const Graph& graph = subgraph.graph();
    const int count = static_cast<int>(graph.nodes.size());
    labels_.assign(graph.tensors.size(), {});
    const bool is_static = !subgraph.interpreter().faults().Spoils(index_) &&
                           !subgraph.has_dynamic_tensors() && !HasOpenShape(graph) &&
                           subgraph.has_plain_inputs() &&
                           SettleShapes(subgraph, {0, count}).status.ok();
    for (const int input : is_static ? graph.inputs : std::vector<int>()) {
      const Tensor& tensor = subgraph.tensor(input);
      Define(input, tensor, NewLabels(tensor));
      for (int axis = 0; axis < tensor.rank(); ++axis) {
        inputs_.push_back({{index_, input, axis}, labels_[input][axis].variable});
      }
    }
    for (int node = 0; node < count && is_static; ++node) {
      if (subgraph.node(node).known != Known::kAtLoad) TraceNode(subgraph, subgraph.node(node).op);
    }
    for (const CarriedEnds& ends : subgraph.interpreter().options().carried) {
      for (const int tensor : {ends.input, ends.output}) {
        if (ends.subgraph != index_ || tensor == kAbsent) continue;
        const Labels& first = carried_.try_emplace(ends.value, labels_[tensor]).first->second;
        for (int axis = 0; axis < kMaxRank; ++axis) Meet(first[axis], labels_[tensor][axis]);
      }
    }
  }

  void TraceNode(const Subgraph& subgraph, const OpContext& op) {
    const Node& node = op.node();
    // SELECT lines a condition of rank 1 up with the first axis, where all others take the last.
    const bool is_understood =
        op.output_count() == 1 && op.output(0).count() > 0 &&
        (node.op != BuiltinOperator_SELECT || op.input(0).rank() == op.output(0).rank());
    const bool reorders =
        is_understood && (node.op == BuiltinOperator_FULLY_CONNECTED ||
                          (op.description().As<View>() != nullptr && IsPlainView(node.op)));
    for (int i = reorders ? 1 : 0; i < op.input_count() && (reorders || !is_understood); ++i) {
      FixAll(node.inputs[i]);
    }
    if (!is_understood) return;
    const Labels labels = reorders ? FollowStrides(op) : FollowAxes(subgraph, op);
    Define(node.outputs[0], op.output(0), labels);
    if (node.op == BuiltinOperator_RESHAPE || node.op == BuiltinOperator_BROADCAST_TO ||
        node.op == BuiltinOperator_SLICE) {
      const int operand = node.op == BuiltinOperator_SLICE ? 2 : 1;
      candidates_.push_back({{index_, node.outputs[0], operand}, op.output(0).shape(), labels});
    }
  }

  // Whether its operands hold no size that an edit leaves as it is. A STRIDED_SLICE's end is
  // clamped.
  static bool IsPlainView(int op) {
    return op == BuiltinOperator_RESHAPE || op == BuiltinOperator_TRANSPOSE ||
           op == BuiltinOperator_EXPAND_DIMS || op == BuiltinOperator_SQUEEZE ||
           op == BuiltinOperator_TILE || op == BuiltinOperator_SLICE ||
           op == BuiltinOperator_STRIDED_SLICE;
  }

  Labels FollowAxes(const Subgraph& subgraph, const OpContext& op) {
    const Node& node = op.node();
    const bool is_elementwise = op.description().As<Elementwise>() != nullptr;
    const bool broadcasts = node.op != BuiltinOperator_CONCATENATION;
    std::array<std::optional<Label>, kNowhere + 1> places;
    places[kNowhere] = Label{};
    for (int i = 0; i < op.input_count(); ++i) {
      if (node.inputs[i] == kAbsent) continue;
      const Tensor& input = op.input(i);
      Labels labels = labels_[node.inputs[i]];
      // A table by position, such as 0, 1, 2, ..., is cut short with the axis that it meets.
      if (is_elementwise && subgraph.tensor_state(node.inputs[i]).known == Known::kAtLoad &&
          input.quantization().scales.size() < 2 && !input.quantization().in_tensors()) {
        labels = NewLabels(input);
        candidates_.push_back({{index_, node.outputs[0], i, 0, true}, input.shape(), labels});
      }
      for (int axis = 0; axis < input.rank(); ++axis) {
        const int place = PlaceOf(op, i, axis);
        if (place == kAnywhere || (broadcasts && input.dim(axis) == 1)) continue;
        if (!places[place]) places[place] = labels[axis];
        Meet(*places[place], labels[axis]);
      }
    }
    Labels labels;
    for (int axis = 0; axis < op.output(0).rank(); ++axis) {
      const bool is_new = node.op == BuiltinOperator_BROADCAST_TO && !places[axis];
      labels[axis] = is_new ? NewLabel(op.output(0).dim(axis)) : places[axis].value_or(Label{});
    }
    return labels;
  }

  // For a node that may merge, split or swap the axes of its first input.
  Labels FollowStrides(const OpContext& op) {
    const Tensor &input = op.input(0), &output = op.output(0);
    const int code = op.node().op;
    const bool slices = code == BuiltinOperator_SLICE || code == BuiltinOperator_STRIDED_SLICE;
    Labels labels;
    bool takes_last = false;
    for (int axis = 0; axis < input.rank(); ++axis) {
      const Label label = labels_[op.node().inputs[0]][axis];
      if (Find(label.variable) == kFixed) continue;
      if (code == BuiltinOperator_SLICE && output.dim(axis) == 1 &&
          op.input(2).IndexAt(axis) == 1) {
        // The first element is there at any length, and so is a last one.
        const int64_t begin = op.input(1).IndexAt(axis);
        if (begin == 0) continue;
        if (begin == input.dim(axis) - 1 && !std::exchange(takes_last, true)) {
          FollowLastIndex(op, axis, label);
          continue;
        }
      }
      const int extent = variables_[label.variable].extent;
      int stride = StrideOf(input, axis) * label.inner;
      if (const auto* view = op.description().As<View>()) {
        stride = StrideThrough(*view, stride, extent);
      } else {
        const int depth = op.input(1).dim(1);
        stride = depth > 0 && stride % depth == 0 ? stride / depth * op.input(1).dim(0) : 0;
      }
      int place = 0;
      while (place < output.rank() && StrideOf(output, place) > stride) ++place;
      const int inner = place < output.rank() ? stride / StrideOf(output, place) : 0;
      if (inner == 0 || stride % StrideOf(output, place) != 0 ||
          output.dim(place) % (int64_t{inner} * extent) != 0 ||
          (slices && output.dim(place) != input.dim(axis)) ||
          Find(labels[place].variable) != kFixed) {
        Fix(label);
      } else {
        labels[place] = {label.variable, inner};
      }
    }
    return labels;
  }

  // For a SLICE that begins at the end of an axis, as the one before a prefill's logits does.
  void FollowLastIndex(const OpContext& op, int axis, Label label) {
    Candidate begins = {.edit = {index_, op.node().outputs[0], 1}, .is_last_index = true};
    for (int i = 0; i < op.input(0).rank(); ++i) {
      begins.shape.Append(op.input(1).IndexAt(i) + (i == axis ? 1 : 0));
    }
    begins.labels[axis] = label;
    candidates_.push_back(begins);
  }

  OpenAxes Conclude() {
    OpenWanted();
    OpenAxes open;
    std::map<std::pair<int, int>, int> sources;  // By subgraph and variable: one of the open axes.
    for (auto [axis, variable] : inputs_) {
      axis.length = variables_[Find(variable)].length;
      if (axis.length == 0) continue;
      sources[{axis.subgraph, Find(variable)}] = static_cast<int>(open.axes.size());
      open.axes.push_back(axis);
    }
    // Converters repeat a few shapes in every layer.
    constexpr int kLatestCompared = 64;
    for (auto [edit, shape, labels, is_last_index] : candidates_) {
      OpenAxes::Formula formula = {.dims = shape, .is_last_index = is_last_index};
      formula.factors.fill(kAbsent);
      for (int axis = 0; axis < shape.rank(); ++axis) {
        const auto source = sources.find({edit.subgraph, Find(labels[axis].variable)});
        if (source == sources.end()) continue;
        formula.factors[axis] = source->second;
        formula.dims.Set(axis, shape[axis] / variables_[labels[axis].variable].extent);
      }
      if (formula.dims == shape) continue;
      const int count = static_cast<int>(open.formulas.size());
      edit.formula = std::max(count - kLatestCompared, 0);
      while (edit.formula < count && open.formulas[edit.formula] != formula) ++edit.formula;
      if (edit.formula == count) open.formulas.push_back(formula);
      open.edits.push_back(edit);
    }
    return open;
  }

  // An axis with no length of its own changes from run to run, which a carried value cannot do.
  void OpenWanted() {
    std::vector<bool> lasts(variables_.size());
    for (const auto& [value, labels] : carried_) {
      for (const Label label : labels) lasts[Find(label.variable)] = true;
    }
    for (const bool has_length : {true, false}) {
      for (const auto& [subgraph, tensor, axis, length] : wanted_) {
        const auto input = std::ranges::find_if(inputs_, [&](const LabelledAxis& it) {
          return it.axis.subgraph == subgraph && it.axis.tensor == tensor && it.axis.axis == axis;
        });
        if (input == inputs_.end() || (length > 0) != has_length) continue;
        const int root = Find(input->variable);
        Variable& variable = variables_[root];
        if (root == kFixed || (!has_length && lasts[root])) {
          variable.length = 0;
        } else {
          variable.length = has_length ? std::min(length, variable.extent) : variable.extent;
          lasts[root] = has_length;
        }
      }
    }
  }

  std::span<const InputAxis> wanted_;
  std::vector<int> extents_;  // Of the wanted axes.
  std::vector<Variable> variables_ = {{kFixed, 1}};
  std::vector<LabelledAxis> inputs_;
  std::map<int, Labels> carried_;  // By value.
  std::vector<Candidate> candidates_;
  int index_ = 0;               // Of the subgraph that is being traced,
  std::vector<Labels> labels_;  // and the labels of its tensors.
};

}  // namespace

Result<OpenAxes> TraceAxes(std::shared_ptr<const Model> model, InterpreterOptions options,
                           std::span<const InputAxis> wanted) {
  options.allocate_inputs_lazily = true;
  options.prepare_at_load = false;
  FLATRUN_TRY_ASSIGN(const std::unique_ptr<Interpreter> interpreter,
                     Interpreter::Create(std::move(model), std::move(options)));
  // Each is looked for among all the inputs, and a file may have any number of signatures.
  constexpr size_t kMostWanted = 256;
  return Tracer(wanted.first(std::min(wanted.size(), kMostWanted))).Run(*interpreter);
}

}  // namespace flatrun
