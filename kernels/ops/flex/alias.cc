#include "kernels/ops/flex/alias.h"

#include <algorithm>
#include <utility>

#include "core/base/headroom.h"
#include "core/runtime/signature_check.h"

namespace flatrun::flex {
namespace {

// While it lives, `op` shows the twin's node, which names the same tensors.
class Disguise {
 public:
  Disguise(OpContext& op, const Node& twin) : op_(op), own_(op.ExchangeNode(twin)) {}
  Disguise(const Disguise&) = delete;
  ~Disguise() { op_.ExchangeNode(own_); }

 private:
  OpContext& op_;
  const Node& own_;
};

class Alias final : public Kernel {
 public:
  Alias(Op twin, KernelFactory create_twin, const Differences& rule)
      : rule_(rule),
        twin_(create_twin()),
        otherwise_(rule.otherwise == nullptr ? nullptr : rule.otherwise()) {
    node_.op = twin;
  }

  Signature signature() const override {
    Signature signature = twin_->signature();
    auto& inputs = signature.inputs;
    if (otherwise_ != nullptr) {
      const Signature other = otherwise_->signature();
      for (size_t i = 0; i < inputs.size(); ++i) {
        inputs[i].types = {inputs[i].types, other.inputs[i].types};
      }
    }
    if (rule_.leading_settings + rule_.trailing_settings == 0) return signature;
    if ((inputs[0].roles & kRepeated) != 0) {
      // The settings are among the repeated inputs, which share one role.
      inputs[0].roles |= kReadInPrepare;
    } else {
      std::fill_n(std::ranges::find(inputs, nullptr, &Operand::name), rule_.trailing_settings,
                  Operand{"setting", {kIndexTypes, Type::kFloat32}, kReadInPrepare});
    }
    return signature;
  }

  Status Prepare(OpContext& op) override {
    FLATRUN_TRY(Translate(op));
    const Disguise disguise(op, node_);
    const bool suits_twin = otherwise_ == nullptr || (CheckSignature(twin_->signature(), op).ok() &&
                                                      rule_.twin_types.Has(op.input(0).type()));
    chosen_ = suits_twin ? twin_.get() : otherwise_.get();
    FLATRUN_TRY(CheckSignature(chosen_->signature(), op));
    FLATRUN_TRY(chosen_->Prepare(op));
    return rule_.amend_shapes == nullptr ? Ok() : rule_.amend_shapes(op);
  }

  Status Run(OpContext& op) override {
    const Disguise disguise(op, node_);
    FLATRUN_TRY(chosen_->Run(op));
    if (rule_.amend_values != nullptr) rule_.amend_values(op);
    return Ok();
  }

  void Reset() override { twin_->Reset(); }
  void Undo(const OpContext& op) override { twin_->Undo(op); }

 private:
  Status Translate(const OpContext& op) {
    const Node& own = op.node();
    const int settings = rule_.leading_settings + rule_.trailing_settings;
    if (settings > 0 && op.input_count() <= settings) return Invalid("it has too few inputs");
    // The lists and the options come from `new`. A builder's buffer doubles as it grows.
    Headroom headroom;
    FLATRUN_TRY(headroom.Reserve(
        uint64_t{16} * (own.custom_options.size() + own.inputs.size() + own.outputs.size())));
    node_.inputs.assign(own.inputs.begin() + rule_.leading_settings,
                        own.inputs.end() - rule_.trailing_settings);
    node_.outputs = own.outputs;
    node_.id = own.id;
    if (rule_.options == nullptr) return Ok();
    FLATRUN_TRY_ASSIGN(const FlexAttributes attributes, FlexAttributes::Read(own));
    OptionsSource source{op, attributes, flatbuffers::FlatBufferBuilder()};
    FLATRUN_TRY_ASSIGN(node_.options, rule_.options(source));
    return Ok();
  }

  const Differences& rule_;
  std::unique_ptr<Kernel> twin_, otherwise_;
  Kernel* chosen_ = nullptr;
  Node node_;
};

}  // namespace

std::unique_ptr<Kernel> MakeAlias(Op twin, KernelFactory create_twin, const Differences& rule) {
  return std::make_unique<Alias>(twin, create_twin, rule);
}

}  // namespace flatrun::flex
