#pragma once

#include <cstdint>
#include <span>

#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// A constant input of a node, as the file stores it: if it is the DEQUANTIZE of float16 or of
// integers, those are read where they are, and never exist as floats.
class StoredWeights {
 public:
  StoredWeights(const OpContext& op, const Tensor& input, Subgraph& subgraph);

  const OpContext& op() const { return *op_; }
  const Tensor& tensor() const { return *tensor_; }
  // Whether the node's own input is these integers, and not their DEQUANTIZE.
  bool is_operand() const { return is_operand_; }
  // The oldest dynamic-range files keep signed bytes in a uint8 tensor.
  bool is_unsigned() const { return tensor_->type() == Type::kUInt8 && !holds_signed_bytes_; }
  // The zero point of what Int8 gives.
  int ZeroOf(int channel) const;

  // What the WeightStore knows it by: its stored values, or the reals that they stand for.
  WeightStore::Source Source(Lowering& lowering, bool as_reals = true) const;
  // The values exist only during `use`.
  Status With(Lowering& lowering, FunctionRef<void()> use) const;

  // These read runs of elements that are `step` apart.
  void Reals(int first, int step, std::span<float> out) const;
  // Of integers of at most 8 bits. Unsigned ones have 128 taken off.
  void Int8(int first, int step, std::span<int8_t> out) const;

  // A number that `find` works out from the values, once for the model. `Fact` names it.
  template <typename Fact>
  int Remember(const Fact& fact, Lowering& lowering, FunctionRef<int()> find) const {
    return Remember(WeightStore::Key(Source(lowering), fact), lowering, find);
  }

 private:
  int Remember(const WeightStore::Key& key, Lowering& lowering, FunctionRef<int()> find) const;

  const OpContext* op_;
  const Tensor* tensor_;
  bool is_operand_ = true, holds_signed_bytes_ = false;
};

// Whether they are float16, none of which is infinite or NaN.
bool AreFiniteHalves(const StoredWeights& weights, Lowering& lowering);

// A layer's bias as reals, one for each output channel; zeros if it has none.
Status ReadBias(Lowering& lowering, const Tensor& input, const Tensor& weights, const Tensor* bias,
                std::span<float> out);
// The same, in the WeightStore.
const float* PackBias(Lowering& lowering, const OpContext& op, const Tensor& input,
                      const Tensor& weights, const Tensor* bias, int channels);

}  // namespace flatrun::simd
