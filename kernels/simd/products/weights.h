#pragma once

#include <cstdint>
#include <span>

#include "kernels/simd/plan/lowering.h"

namespace flatrun::simd {

// What is packed of a tensor. With two numbers that tell its layouts apart, it makes a variant.
enum class Packing : uint8_t {
  kRows = 1,
  kColumns,
  kTransposedConv,
  kSingleColumn,
  kDepthwise,
  kWinograd,
  kBias,
  kSlopes,
  kSparse,
  kNonZeroCount,
  kIsFinite,
  kLeastPair,
};

constexpr int64_t Variant(Packing packing, int layout = 0, int64_t detail = 0) {
  return detail << 12 | layout << 4 | static_cast<int>(packing);
}

// Reads runs of a constant input of a node, whatever its type. Elements are `step` apart.
class ConstantReader {
 public:
  // The values exist only during `use`. Float16 is read where it is, without its DEQUANTIZE.
  static Status With(Lowering& lowering, const OpContext& op, const Tensor& tensor,
                     FunctionRef<void(const ConstantReader&)> use);
  // The values are kept, so a run may read them.
  static ConstantReader Kept(Lowering& lowering, const OpContext& op, const Tensor& tensor);

  void Reals(int first, int step, std::span<float> out) const;
  // Of an integer tensor, less `zero`.
  void Integers(int first, int step, int zero, std::span<int16_t> out) const;
  const Tensor& tensor() const { return tensor_; }

 private:
  ConstantReader(const OpContext& op, const Tensor& tensor) : op_(op), tensor_(tensor) {}

  const OpContext& op_;
  const Tensor& tensor_;
};

// What `fill` makes of a node's weights, kept for every node that reads them in the same way.
const std::byte* PackedWeights(Lowering& lowering, const OpContext& op, const Tensor& weights,
                               int64_t variant, uint64_t bytes,
                               FunctionRef<Status(std::byte*)> fill);

// Whether the file holds the constant as float16, none of which is infinite or NaN.
bool IsFiniteHalves(const Tensor& tensor, Lowering& lowering);

// A layer's bias as reals, one for each output channel; zeros if it has none.
Status ReadBias(Lowering& lowering, const OpContext& op, const Tensor& input, const Tensor& weights,
                const Tensor* bias, std::span<float> out);
// The same, kept for the model.
const float* PackBias(Lowering& lowering, const OpContext& op, const Tensor& input,
                      const Tensor& weights, const Tensor* bias, int channels);

}  // namespace flatrun::simd
