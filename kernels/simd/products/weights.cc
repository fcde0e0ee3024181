#include "kernels/simd/products/weights.h"

#include <algorithm>
#include <cstring>

#include "core/runtime/interpreter.h"
#include "kernels/ops/common/reals.h"
#include "kernels/ops/layers/parameters.h"
#include "kernels/simd/micro/target.h"
#include "schema/codes_generated.h"

namespace flatrun::simd {

StoredWeights::StoredWeights(const OpContext& op, const Tensor& input, Subgraph& subgraph)
    : op_(&op), tensor_(&input) {
  const int producer = subgraph.tensor_state(IndexOf(subgraph, input)).producer;
  const OpContext* source = producer == kAbsent ? nullptr : &subgraph.node(producer).op;
  if (source != nullptr && source->node().op == schema::BuiltinOperator_DEQUANTIZE &&
      !subgraph.interpreter().options().resolver.Overrides(source->node()) &&
      input.type() == Type::kFloat32 &&
      TypeSet{Type::kFloat16, kEightBitTypes, kSubByteTypes}.Has(source->input(0).type())) {
    tensor_ = &source->input(0);
    is_operand_ = false;
  }
  holds_signed_bytes_ =
      is_operand_ && HoldsSignedBytes(input) && op.output(0).type() == Type::kFloat32;
}

int StoredWeights::ZeroOf(int channel) const {
  return tensor_->quantization().zero_point(channel) - (is_unsigned() ? 128 : 0);
}

WeightStore::Source StoredWeights::Source(Lowering& lowering, bool as_reals) const {
  Subgraph& subgraph = lowering.subgraph();
  const int index = IndexOf(subgraph, *tensor_);
  // Tensors that share their bytes need not share their scales.
  const bool is_scaled = as_reals && !kFloatTypes.Has(tensor_->type());
  return (is_scaled ? WeightStore::Source::Of(subgraph.index(), index) : subgraph.SourceOf(index))
      .ReadAs(2 * static_cast<int>(tensor_->type()) + (holds_signed_bytes_ ? 1 : 0));
}

Status StoredWeights::With(Lowering& lowering, FunctionRef<void()> use) const {
  return lowering.subgraph().Peek(IndexOf(lowering.subgraph(), *tensor_), [&](const Tensor&) {
    use();
    return Ok();
  });
}

void StoredWeights::Reals(int first, int step, std::span<float> out) const {
  const Tensor& stored = *tensor_;
  if (step != 1 && stored.type() == Type::kFloat32) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = stored.data<float>()[first + i * step];
  } else if (step != 1) {
    for (size_t i = 0; i < out.size(); ++i) Reals(first + i * step, 1, out.subspan(i, 1));
  } else if (stored.type() == Type::kFloat32) {
    std::memcpy(out.data(), stored.data<float>() + first, out.size_bytes());
  } else if (stored.type() == Type::kFloat16) {
    CurrentTarget().HalfToFloat(stored.data<Float16>() + first, out.size(), out.data());
  } else if (holds_signed_bytes_) {
    ReadHybridWeights(*op_, stored, first, out);
  } else {
    ReadReals(*op_, stored, first, out);
  }
}

void StoredWeights::Int8(int first, int step, std::span<int8_t> out) const {
  const size_t run = step == 1 ? out.size() : 1;
  const int bits = BitsOf(tensor_->type());
  for (size_t i = 0; i < out.size(); i += run) {
    CurrentTarget().ReadInt8(tensor_->bytes(), bits, is_unsigned(), first + i * step, run, &out[i]);
  }
}

int StoredWeights::Remember(const WeightStore::Key& key, Lowering& lowering,
                            FunctionRef<int()> find) const {
  const std::byte* fact = lowering.Packed(key, sizeof(int), [&](std::byte* out) {
    return With(lowering, [&] { *reinterpret_cast<int*>(out) = find(); });
  });
  if (fact == nullptr) return 0;
  lowering.store().Keep(key);
  return *reinterpret_cast<const int*>(fact);
}

bool AreFiniteHalves(const StoredWeights& weights, Lowering& lowering) {
  const Tensor& stored = weights.tensor();
  struct AreFinite {
    int count;
  };
  return stored.type() == Type::kFloat16 &&
         weights.Remember(AreFinite{stored.count()}, lowering, [&] {
           return CurrentTarget().AreFiniteHalves(stored.bytes(), stored.count()) ? 1 : 0;
         }) != 0;
}

Status ReadBias(Lowering& lowering, const Tensor& input, const Tensor& weights, const Tensor* bias,
                std::span<float> out) {
  if (bias == nullptr) {
    std::ranges::fill(out, 0.0F);
    return Ok();
  }
  return lowering.subgraph().Peek(IndexOf(lowering.subgraph(), *bias), [&](const Tensor& values) {
    flatrun::ReadBias(input, weights, values, out);
    return Ok();
  });
}

const float* PackBias(Lowering& lowering, const OpContext& op, const Tensor& input,
                      const Tensor& weights, const Tensor* bias, int channels) {
  struct Bias {
    int channels;
  };
  const auto fill = [&](std::byte* bytes) {
    return ReadBias(lowering, input, weights, bias,
                    std::span(reinterpret_cast<float*>(bytes), channels));
  };
  return reinterpret_cast<const float*>(
      lowering.Packed({lowering.SourceOf(op), Bias{channels}}, 4ULL * channels, fill));
}

}  // namespace flatrun::simd
