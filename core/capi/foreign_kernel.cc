#include "core/capi/foreign_kernel.h"

#include <algorithm>
#include <vector>

#include "core/builtins.h"
#include "core/capi/builtin_data.h"
#include "core/capi/kernel_context.h"
#include "core/runtime/op_context.h"
#include "schema/codes_generated.h"

namespace flatrun::capi {
namespace {

// first, first + 1, ..., with -1 where the node's own list has it.
TfLiteIntArray* Renumbered(const std::vector<int>& tensors, int first) {
  TfLiteIntArray* list = NewIntArray(tensors);
  for (int i = 0; i < list->size; ++i) list->data[i] = tensors[i] == kAbsent ? kAbsent : first + i;
  return list;
}

// The context holds the node's inputs, then its outputs, then its intermediates.
class ForeignKernel final : public Kernel {
 public:
  ForeignKernel(const Node& node, const TfLiteRegistration& functions,
                std::shared_ptr<DynamicOutputs> dynamic)
      : functions_(functions),
        dynamic_(std::move(dynamic)),
        first_output_(static_cast<int>(node.inputs.size())),
        first_intermediate_(first_output_ + static_cast<int>(node.outputs.size())),
        context_(first_intermediate_ + static_cast<int>(node.intermediates.size())),
        node_{.inputs = Renumbered(node.inputs, 0),
              .outputs = Renumbered(node.outputs, first_output_),
              .intermediates = Renumbered(node.intermediates, first_intermediate_),
              .temporaries = NewIntArray({})} {}
  ForeignKernel(const ForeignKernel&) = delete;

  ~ForeignKernel() override {
    if (has_started_ && functions_.free != nullptr) functions_.free(&context_, node_.user_data);
    for (auto* list : {node_.inputs, node_.outputs, node_.intermediates, node_.temporaries}) {
      TfLiteIntArrayFree(list);
    }
  }

  Signature signature() const override {
    const int traits = kStateful | (dynamic_->are_planned ? kDynamicOutputs : 0);
    return {{{{"input", kValueTypes, kOptional | kRepeated}}},
            Signature::kAnyCount,
            static_cast<uint8_t>(traits)};
  }

  Status Prepare(OpContext& op) override {
    if (!has_started_) FLATRUN_TRY(Start(op));
    if (!ShowInputs(op, /*has_data=*/false) && is_prepared_) return SetOutputs(op);
    is_prepared_ = false;
    for (int i = 0; i < op.output_count(); ++i) {
      if (!OwnsData(output(i))) output(i).data.data = nullptr;
    }
    if (functions_.prepare != nullptr) {
      FLATRUN_TRY(context_.Call("prepare", [&] { return functions_.prepare(&context_, &node_); }));
    }
    is_prepared_ = true;
    return SetOutputs(op);
  }

  Status Run(OpContext& op) override {
    ShowInputs(op, /*has_data=*/true);
    for (int i = 0; i < op.output_count(); ++i) {
      if (OwnsData(output(i))) continue;
      if (dynamic_->are_planned) FLATRUN_TRY(op.output(i).Allocate());
      context_.Show(first_output_ + i, op.output(i), /*has_data=*/true);
    }
    FLATRUN_TRY(context_.Call("invoke", [&] { return functions_.invoke(&context_, &node_); }));
    for (int i = 0; i < op.output_count(); ++i) {
      if (OwnsData(output(i))) FLATRUN_TRY(Adopt(output(i), op.output(i)));
    }
    return Ok();
  }

 private:
  TfLiteTensor& output(int i) { return context_.tensors[first_output_ + i]; }

  Status Start(const OpContext& op) {
    const Node& node = op.node();
    if (functions_.invoke == nullptr) return Invalid("its registration has no invoke function");
    if (node.is_custom()) {
      if (!node.custom_options.empty()) node_.custom_initial_data = node.custom_options.data();
      node_.custom_initial_data_size = static_cast<int>(node.custom_options.size());
    } else {
      FLATRUN_TRY_ASSIGN(builtin_data_, BuiltinDataOf(node));
      node_.builtin_data = builtin_data_.data();
    }
    int index = 0;
    for (const auto* list : {&node.inputs, &node.outputs, &node.intermediates}) {
      for (const int tensor : *list) {
        if (tensor != kAbsent) context_.Describe(index, op.tensor(tensor));
        ++index;
      }
    }
    for (int i = 0; i < op.output_count(); ++i) {
      if (output(i).type == kTfLiteString) output(i).allocation_type = kTfLiteDynamic;
    }
    has_started_ = true;
    if (functions_.init == nullptr) return Ok();
    const void* options = node.is_custom() ? node_.custom_initial_data : node_.builtin_data;
    node_.user_data = functions_.init(&context_, static_cast<const char*>(options),
                                      node_.custom_initial_data_size);
    return Ok();
  }

  // Says whether a shape has changed.
  bool ShowInputs(const OpContext& op, bool has_data) {
    bool has_changed = false;
    for (int i = 0; i < op.input_count(); ++i) {
      const Tensor* input = op.optional_input(i);
      if (input == nullptr) continue;
      has_changed |= !SameDims(ValuesOf(context_.tensors[i].dims), input->dims());
      context_.Show(i, *input, has_data);
    }
    return has_changed;
  }

  Status SetOutputs(const OpContext& op) {
    for (int i = 0; i < op.output_count(); ++i) {
      if (OwnsData(output(i)) && !dynamic_->are_planned) {
        dynamic_->are_wanted = true;
        return Unsupported("its kernel makes {} dynamic, but did not at the file's own shapes",
                           op.output(i));
      }
      FLATRUN_TRY_ASSIGN(const Type type, TypeOfCode(output(i).type));
      FLATRUN_TRY(op.SetOutput(i, type, ValuesOf(output(i).dims)));
    }
    return Ok();
  }

  TfLiteRegistration functions_;
  std::shared_ptr<DynamicOutputs> dynamic_;
  int first_output_, first_intermediate_;
  KernelContext context_;
  TfLiteNode node_;
  alignas(8) BuiltinData builtin_data_{};
  bool has_started_ = false, is_prepared_ = false;
};

}  // namespace

bool ForeignOp::Takes(const Node& node) const {
  return node.op == op && (!node.is_custom() || node.custom_name == custom_name) &&
         node.version >= min_version && node.version <= max_version;
}

OpResolver ResolverWith(std::span<const ForeignOp> ops, const Model& model,
                        const std::shared_ptr<DynamicOutputs>& dynamic) {
  OpResolver resolver = BuiltinResolver();
  for (const ForeignOp& foreign : ops) {
    const auto takes = [&](const Node& node) { return foreign.Takes(node); };
    const auto uses = [&](const Graph& graph) { return std::ranges::any_of(graph.nodes, takes); };
    if (std::ranges::none_of(model.graphs, uses)) continue;
    // Nodes of other versions keep the kernel that they had.
    auto factory = [foreign, dynamic, before = std::make_shared<OpResolver>(resolver)](
                       const Node& node) -> std::unique_ptr<Kernel> {
      if (!foreign.Takes(node)) return before->Create(node);
      return std::make_unique<ForeignKernel>(node, foreign.functions, dynamic);
    };
    if (foreign.op == schema::BuiltinOperator_CUSTOM) {
      resolver.AddCustom(foreign.custom_name, std::move(factory));
    } else {
      resolver.AddBuiltin(foreign.op, std::move(factory));
    }
  }
  return resolver;
}

}  // namespace flatrun::capi
