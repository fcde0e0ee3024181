#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/runtime/kernel.h"
#include "core/runtime/tensor.h"

namespace flatrun {

class State;
class Subgraph;

// A node's view of its subgraph: all that a kernel may touch.
class OpContext {
 public:
  OpContext(Subgraph& subgraph, const Node& node, Tensor* tensors, const Kernel* kernel)
      : subgraph_(&subgraph), node_(&node), tensors_(tensors), kernel_(kernel) {}

  const Node& node() const { return *node_; }
  // For a kernel that wraps another: shows it a node of the same tensors. Returns the one before.
  const Node& ExchangeNode(const Node& node) { return *std::exchange(node_, &node); }
  // Of a node that is prepared.
  Description description() const { return kernel_->description(); }
  int input_count() const { return static_cast<int>(node_->inputs.size()); }
  int output_count() const { return static_cast<int>(node_->outputs.size()); }

  const Tensor& input(int i) const;
  // Null if it is absent or past the end of the list.
  const Tensor* optional_input(int i) const;
  // The first N inputs: `const auto [params, indices] = op.inputs<2>();`
  template <size_t N>
  auto inputs() const {
    return [this]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return std::tie(input(kIndex)...);
    }(std::make_index_sequence<N>());
  }
  Tensor& output(int i) const;
  // An input that keeps its value between runs, for writing. Fails if it is no variable.
  Result<Tensor*> variable(int i) const;
  // For a kReadInParts input: `count` of its elements from `first` on are there during `use`. It
  // needs scratch for their bytes and kPartSpareBytes.
  void ReadPart(int i, int first, int count, FunctionRef<void()> use) const;
  static constexpr size_t kPartSpareBytes = 8 + kSpareBytes;
  // Any tensor of the subgraph: an intermediate, or the constant that holds another's scales.
  const Tensor& tensor(int index) const { return tensors_[index]; }

  // These two take core/graph/options.h. A missing table reads as an empty one.
  template <typename Table>
  const Table& options() const {
    return node_->options.As<Table>();
  }
  template <typename Table>
  bool has_options() const {
    return node_->options.Holds<Table>();
  }

  // In Prepare. Fails if the file declares another type, or if the shape is past a limit.
  Status SetOutput(int i, Type type, const Shape& shape) const;
  // In Prepare: this many bytes, aligned and uninitialised, are the node's during each Run.
  void RequestScratch(uint64_t bytes) { scratch_bytes_ = bytes; }
  uint64_t scratch_bytes() const { return scratch_bytes_; }
  // For whoever calls Run.
  void GiveScratch(std::byte* scratch) { scratch_ = scratch; }
  template <typename T = std::byte>
  T* scratch() const {
    return reinterpret_cast<T*>(scratch_);
  }
  // For Buffers and Tensors that a kernel keeps.
  Allocator& allocator() const;

  // Fails once the run is late or cancelled. Any loop that can take long calls it now and then.
  Status Poll() const;
  // Another subgraph, for a control-flow kernel to run (core/runtime/subgraph.h).
  Result<Subgraph*> Callee(int64_t index) const;
  // Resources, and the record of what this run has overwritten (core/runtime/state.h).
  State& state() const;

 private:
  Subgraph* subgraph_;
  const Node* node_;
  Tensor* tensors_;
  const Kernel* kernel_;
  uint64_t scratch_bytes_ = 0;
  std::byte* scratch_ = nullptr;
};

}  // namespace flatrun
