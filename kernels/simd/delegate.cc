#include "kernels/simd/delegate.h"

#include <utility>

#include "core/plan/optimize_subset.h"
#include "core/runtime/interpreter.h"
#include "kernels/simd/plan/lowering.h"
#include "kernels/simd/plan/rule.h"
#include "kernels/simd/plan/schedule.h"

namespace flatrun {
namespace {

bool HasEmptyTensor(const OpContext& op) {
  for (int i = 0; i < op.output_count(); ++i) {
    if (op.output(i).count() == 0) return true;
  }
  for (int i = 0; i < op.input_count(); ++i) {
    const Tensor* input = op.optional_input(i);
    // An empty list of axes or dimensions is no data.
    if (input != nullptr && input->count() == 0 && (i == 0 || input->type() != Type::kInt32)) {
      return true;
    }
  }
  return false;
}

// Any result may be held as floats, and layers count their bytes in size_t, which may have 32 bits.
bool HasHugeTensor(const OpContext& op, const Subgraph& subgraph) {
  constexpr int kMostElements = kMaxTensorSize / sizeof(float);
  for (int i = 0; i < op.output_count(); ++i) {
    if (op.output(i).count() > kMostElements) return true;
  }
  for (int i = 0; i < op.input_count(); ++i) {
    const Tensor* input = op.optional_input(i);
    if (input == nullptr || input->count() <= kMostElements) continue;
    // Weights are packed with sizes of 64 bits, and Lowering refuses other uses of them.
    if (!simd::IsConstant(op, subgraph, i)) return true;
  }
  return false;
}

class SimdDelegate final : public Delegate {
 public:
  const char* name() const override { return "cpu"; }
  bool allow_dynamic_tensors() const override { return true; }
  bool allow_cached_kernels() const override { return true; }
  bool optimizes() const override { return true; }

  const char* Decline(Subgraph& subgraph, int node) override {
    const NodeState& state = subgraph.node(node);
    const simd::Rule* rule = simd::RuleFor(state.op.node(), state.op.description());
    if (rule == nullptr) return "it has no tuned kernel";
    if (state.is_stateful) return "it reads or writes a variable";
    if (HasEmptyTensor(state.op)) return "it has an empty tensor";
    if (HasHugeTensor(state.op, subgraph)) return "it has a huge tensor";
    return rule->decline(state.op, subgraph);
  }

  Result<std::unique_ptr<DelegateKernel>> Compile(const Subset& subset) override {
    FLATRUN_TRY_ASSIGN(Dataflow flow, OptimizeSubset(subset));
    FLATRUN_TRY_ASSIGN(simd::Program program, simd::Lowering(subset, std::move(flow)).Run());
    FLATRUN_TRY_ASSIGN(auto chains, simd::MakeChains(program, subset.threads,
                                                     subset.subgraph->interpreter().control()));
    return std::unique_ptr<DelegateKernel>(
        new simd::Schedule(*subset.subgraph, std::move(program), std::move(chains)));
  }
};

}  // namespace

std::shared_ptr<Delegate> MakeSimdDelegate() { return std::make_shared<SimdDelegate>(); }

}  // namespace flatrun
