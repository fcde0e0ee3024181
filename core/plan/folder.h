#pragma once

#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/runtime/subgraph.h"

namespace flatrun {

// Computes tensors that depend on constants alone, when they are first needed: float16 weights that
// a delegate packs never exist as floats for longer than that takes.
class Folder {
 public:
  Folder(Subgraph& subgraph, std::span<TensorState> states);
  // Drops what was computed, and points what is kept at the model's copy.
  ~Folder();

  Status Materialize(int tensor);
  Status Peek(int tensor, FunctionRef<Status(const Tensor&)> use);

 private:
  void BorrowKept(int tensor);
  void Keep(int tensor);
  bool IsPending(int tensor);
  Status Compute(int tensor);
  // A sparse constant, or one that may have been packed in place.
  Status ReadFromFile(Tensor& constant);
  Status ComputeFromInputs(int tensor, int wanted);

  Subgraph& subgraph_;
  std::span<TensorState> states_;
  WeightStore& store_;
  std::vector<int> computed_;
  std::vector<int> computed_again_;
};

}  // namespace flatrun
