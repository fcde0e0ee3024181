#include "tests/core/support/toy_delegate.h"

#include <algorithm>

#include "tests/core/support/graphs.h"

namespace flatrun::test {
namespace {

using Floats = std::vector<float>;

class ToyKernel final : public DelegateKernel {
 public:
  ToyKernel(ToyDelegate& toy, Subset subset) : toy_(toy), subset_(std::move(subset)) {}

  uint64_t scratch_bytes() const override { return toy_.scratch_bytes; }

  Status Run(std::byte* scratch, Profiler* /*profiler*/) override {
    ++toy_.runs;
    std::fill_n(scratch, toy_.scratch_bytes, std::byte{0xff});
    values_.clear();
    for (const int index : subset_.nodes) Compute(subset_.subgraph->graph().nodes[index]);
    for (const int output : subset_.outputs) {
      Tensor& tensor = subset_.subgraph->tensor(output);
      if (const BufferHandle handle = buffers().Get(tensor, toy_); handle != kNoBuffer) {
        toy_.buffers[handle] = values_[output];
        buffers().SetStale(tensor, true);
      } else {
        std::ranges::copy(values_[output], tensor.data<float>());
      }
    }
    return toy_.after_run();
  }

 private:
  BufferHandles& buffers() const { return subset_.subgraph->interpreter().buffers(); }

  Floats Read(int index) {
    if (values_.contains(index)) return values_[index];
    const Tensor& tensor = subset_.subgraph->tensor(index);
    if (buffers().IsStale(tensor)) return toy_.buffers.at(buffers().Get(tensor, toy_));
    return {tensor.data<float>(), tensor.data<float>() + tensor.count()};
  }

  void Compute(const Node& node) {
    Floats x = Read(node.inputs[0]);
    const Floats y = Read(node.inputs.back());
    const std::string op = node.OpName();
    for (size_t i = 0; i < x.size(); ++i) {
      x[i] = op == "NEG" ? -x[i] : op == "ADD" ? x[i] + y[i] : x[i] * x[i] + toy_.error_in_square;
    }
    values_[node.outputs[0]] = x;
  }

  ToyDelegate& toy_;
  Subset subset_;
  std::map<int, Floats> values_;
};

}  // namespace

const char* ToyDelegate::Decline(Subgraph& subgraph, int node) {
  ++offers;
  const OpContext& op = subgraph.node(node).op;
  if (std::ranges::count(ops, op.node().OpName()) == 0) return "not a toy operator";
  return op.input(0).type() == Type::kFloat32 ? nullptr : "not a float";
}

Result<std::unique_ptr<DelegateKernel>> ToyDelegate::Compile(const Subset& subset) {
  if (std::ranges::count(subset.nodes, refused_node) > 0) {
    subset.refused = {refused_node};
    return OverLimit("the node is too large");
  }
  subsets.push_back(subset);
  FLATRUN_TRY(after_compile());
  return std::unique_ptr<DelegateKernel>(new ToyKernel(*this, subset));
}

Status ToyDelegate::CopyFromBuffer(BufferHandle handle, Tensor& tensor) {
  ++copies;
  std::ranges::copy(buffers.at(handle), tensor.data<float>());
  return after_copy();
}

std::shared_ptr<ToyDelegate> Toy(std::vector<std::string> ops) {
  return std::make_shared<ToyDelegate>(std::move(ops));
}

InterpreterOptions With(std::vector<std::shared_ptr<Delegate>> delegates) {
  InterpreterOptions options = PlainOptions();
  options.delegates = std::move(delegates);
  return options;
}

Status Broken() { return Fail(Code::kFailed, "the toy broke"); }

}  // namespace flatrun::test
