#include "kernels/simd/products/weights.h"

#include <algorithm>
#include <cstring>

#include "kernels/ops/common/reals.h"
#include "kernels/ops/layers/parameters.h"
#include "kernels/simd/micro/pack.h"
#include "kernels/xnnpack/microkernels.h"
#include "schema/codes_generated.h"

namespace flatrun::simd {
namespace {

// The index of the float16 tensor that this one is the DEQUANTIZE of, or else its own.
int StoredIndex(const Tensor& tensor, Lowering& lowering) {
  const int index = lowering.IndexOf(tensor);
  const int producer = lowering.subgraph().tensor_state(index).producer;
  if (producer == kAbsent) return index;
  const OpContext& source = lowering.subgraph().node(producer).op;
  const bool widens = source.node().op == schema::BuiltinOperator_DEQUANTIZE &&
                      source.input(0).type() == Type::kFloat16;
  return widens ? source.node().inputs[0] : index;
}

// Whether this node reads uint8 weights as signed bytes. One with a quantised input never does.
bool ReadsAsHybrid(const OpContext& op, const Tensor& weights) {
  return HoldsSignedBytes(weights) && op.output(0).type() == Type::kFloat32;
}

}  // namespace

const std::byte* PackedWeights(Lowering& lowering, const OpContext& op, const Tensor& weights,
                               int64_t variant, uint64_t bytes,
                               FunctionRef<Status(std::byte*)> fill) {
  return lowering.Packed(weights, ReadsAsHybrid(op, weights) ? -variant : variant, bytes, fill);
}

bool IsFiniteHalves(const Tensor& tensor, Lowering& lowering) {
  const Tensor& stored = lowering.subgraph().tensor(StoredIndex(tensor, lowering));
  const TensorInfo& info = stored.info();
  if (info.type != Type::kFloat16 || !info.is_constant || info.sparsity != nullptr) return false;
  const std::byte* answer =
      lowering.Packed(stored, Variant(Packing::kIsFinite), 1, [&](std::byte* out) {
        *out = std::byte{AreFiniteHalves(stored.bytes(), stored.count())};
        return Ok();
      });
  return answer != nullptr && *answer != std::byte{0};
}

Status ConstantReader::With(Lowering& lowering, const OpContext& op, const Tensor& tensor,
                            FunctionRef<void(const ConstantReader&)> use) {
  return lowering.subgraph().Peek(StoredIndex(tensor, lowering), [&](const Tensor& stored) {
    use(ConstantReader(op, stored));
    return Ok();
  });
}

ConstantReader ConstantReader::Kept(Lowering& lowering, const OpContext& op, const Tensor& tensor) {
  const Tensor& stored = lowering.subgraph().tensor(StoredIndex(tensor, lowering));
  lowering.Constant(stored);
  return {op, stored};
}

void ConstantReader::Reals(int first, int step, std::span<float> out) const {
  if (step != 1 && tensor_.type() == Type::kFloat32) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = tensor_.data<float>()[first + i * step];
  } else if (step != 1) {
    for (size_t i = 0; i < out.size(); ++i) Reals(first + i * step, 1, out.subspan(i, 1));
  } else if (tensor_.type() == Type::kFloat32) {
    std::memcpy(out.data(), tensor_.data<float>() + first, out.size_bytes());
  } else if (tensor_.type() == Type::kFloat16) {
    xnnpack::HalfToFloat(tensor_.data<Float16>() + first, out.size(), out.data());
  } else if (ReadsAsHybrid(op_, tensor_)) {
    ReadHybridWeights(op_, tensor_, first, out);
  } else {
    ReadReals(op_, tensor_, first, out);
  }
}

void ConstantReader::Integers(int first, int step, int zero, std::span<int16_t> out) const {
  if (step == 1 && kEightBitTypes.Has(tensor_.type())) {
    WidenWeights(tensor_.bytes() + first, tensor_.type() == Type::kInt8, zero, out.size(),
                 out.data());
    return;
  }
  for (size_t i = 0; i < out.size(); ++i) out[i] = tensor_.IndexAt(first + i * step) - zero;
}

Status ReadBias(Lowering& lowering, const OpContext& op, const Tensor& input, const Tensor& weights,
                const Tensor* bias, std::span<float> out) {
  if (bias == nullptr) {
    std::ranges::fill(out, 0.0F);
    return Ok();
  }
  return ConstantReader::With(lowering, op, *bias, [&](const ConstantReader& reader) {
    flatrun::ReadBias(input, weights, reader.tensor(), out);
  });
}

const float* PackBias(Lowering& lowering, const OpContext& op, const Tensor& input,
                      const Tensor& weights, const Tensor* bias, int channels) {
  const auto fill = [&](std::byte* bytes) {
    return ReadBias(lowering, op, input, weights, bias,
                    std::span(reinterpret_cast<float*>(bytes), channels));
  };
  return reinterpret_cast<const float*>(
      lowering.Packed(op.output(0), Variant(Packing::kBias, 0, channels), 4ULL * channels, fill));
}

}  // namespace flatrun::simd
