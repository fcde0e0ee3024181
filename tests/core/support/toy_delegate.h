#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/runtime/interpreter.h"

namespace flatrun::test {

// Computes float NEG, SQUARE and ADD of equal shapes with code of its own. Its fields say how it
// behaves, and record what it was asked. It leaves an output that has a buffer handle in `buffers`.
struct ToyDelegate final : Delegate {
  explicit ToyDelegate(std::vector<std::string> taken) : ops(std::move(taken)) {}

  const char* name() const override { return "toy"; }
  bool allow_dynamic_tensors() const override { return is_dynamic; }
  bool allow_cached_kernels() const override { return is_cached; }
  const char* Decline(Subgraph& subgraph, int node) override;
  Result<std::unique_ptr<DelegateKernel>> Compile(const Subset& subset) override;
  Status CopyFromBuffer(BufferHandle handle, Tensor& tensor) override;
  void FreeBuffer(BufferHandle handle) override { freed.push_back(handle); }

  std::vector<std::string> ops;
  bool is_dynamic = true, is_cached = false;
  int refused_node = kAbsent;  // Compile fails for it.
  uint64_t scratch_bytes = 0;
  float error_in_square = 0;
  // Their results are returned once the work is done.
  std::function<Status()> after_compile = Ok, after_run = Ok, after_copy = Ok;

  int offers = 0, runs = 0, copies = 0;
  std::vector<Subset> subsets;
  std::map<BufferHandle, std::vector<float>> buffers;
  std::vector<BufferHandle> freed;
};

std::shared_ptr<ToyDelegate> Toy(std::vector<std::string> ops);
// PlainOptions and these delegates.
InterpreterOptions With(std::vector<std::shared_ptr<Delegate>> delegates);
Status Broken();

}  // namespace flatrun::test
