#include "binding/custom_op.h"

#include <algorithm>

#include "binding/boundary.h"
#include "core/runtime/op_context.h"
#include "core/runtime/state.h"
#include "kernels/ops/common/custom_options.h"

namespace flatrun {
namespace {

using Kind = OptionValue::Kind;

// The parts of a FlexBuffer may be shared, so a few bytes can stand for a huge or endless tree.
constexpr int kMaxOptionDepth = 32;
constexpr int64_t kMaxOptionGrowth = 1 << 20;
constexpr int64_t kMaxOptionGrowthPerByte = 32;

// False if the value is damaged, or uses up a budget of values and bytes.
bool WriteOption(Reply& out, const OptionValue& value, int depth, int64_t& budget) {
  const Kind kind = value.kind();
  budget -= 1 + std::ssize(value.AsText());
  if (kind == Kind::kDamaged || depth > kMaxOptionDepth || budget < 0) return false;
  out.Word(static_cast<uint32_t>(kind));
  if (kind == Kind::kNumber || kind == Kind::kBool) out.Real(value.AsDouble());
  if (kind == Kind::kText || kind == Kind::kBlob) out.Text(value.AsText());
  if (kind == Kind::kVector || kind == Kind::kMap) out.Word(value.size());
  for (int i = 0; i < value.size(); ++i) {
    if (!WriteOption(out, value.At(i), depth + 1, budget)) return false;
  }
  if (kind != Kind::kMap) return true;
  const OptionValue keys = value.Keys();
  return keys.size() == value.size() && WriteOption(out, keys, depth, budget);
}

// Raw bytes may well end like a FlexBuffer of one number, so only a map or a vector counts as one.
void WriteOptions(Reply& out, Bytes bytes) {
  const size_t start = out.size();
  const OptionValue root = OptionValue::Root(bytes).value;
  int64_t budget = std::ssize(bytes);
  budget += std::min(budget * kMaxOptionGrowthPerByte, kMaxOptionGrowth);
  if ((root.is_map() || root.kind() == Kind::kVector) && WriteOption(out, root, 0, budget)) return;
  out.Truncate(start);
  out.Word(static_cast<uint32_t>(bytes.empty() ? Kind::kAbsent : Kind::kBlob));
  if (!bytes.empty()) out.View(bytes.data(), bytes.size());
}

struct JavaScriptOp {
  int index;  // kAbsent if there was no room to describe the node.
  bool has_prepare;
  bool has_state;  // It has `reset`.

  Signature signature() const {
    const int traits = kStateful | (has_prepare ? 0 : kDynamicOutputs);
    return {{{{"input", kValueTypes, kOptional | kRepeated}}},
            Signature::kAnyCount,
            static_cast<uint8_t>(traits)};
  }
  Status Prepare(OpContext& op) const { return has_prepare ? Call(op, false) : Ok(); }
  Status Run(OpContext& op) const {
    if (has_state) op.state().WillOverwrite();
    return Call(op, true);
  }

  Status Call(OpContext& op, bool is_run) const {
    if (index == kAbsent) return OverLimit("out of memory for its options");
    Reply out;
    for (int i = 0; i < op.input_count(); ++i) {
      if (const Tensor* input = op.optional_input(i)) out.Address(input);
    }
    for (int i = 0; i < op.output_count(); ++i) out.Address(&op.output(i));
    const Code code = HostCall(index, is_run, out.words());
    return code == Code::kOk ? Ok() : Fail(code, "{}", {Argument()});
  }
};

}  // namespace

std::unique_ptr<Kernel> MakeJavaScriptKernel(const Model& model, NodeId id) {
  const Graph& graph = model.graphs[id.subgraph];
  const Node& node = graph.nodes[id.node];
  Reply out;
  out.Text(node.custom_name);
  for (const std::vector<int>* tensors : {&node.inputs, &node.outputs}) {
    out.Word(tensors->size());
    for (const int tensor : *tensors) {
      out.Word(tensor != kAbsent ? 1 : 0);
      if (tensor != kAbsent) out.Describe(graph, tensor);
    }
  }
  WriteOptions(out, node.custom_options);
  if (out.words() == nullptr) return MakeKernel(JavaScriptOp{kAbsent, true});
  const int number = HostCreate(out.words());
  return MakeKernel(JavaScriptOp{number / 4, (number & 1) != 0, (number & 2) != 0});
}

}  // namespace flatrun
