#include "tests/fuzz/rounding.h"

#include <algorithm>
#include <cmath>

#include "core/checker/deviation.h"
#include "tests/support/literal.h"

namespace flatrun::test {
namespace {

// Past these, products overflow or lose every digit, and no backend is the right one.
constexpr double kLargestComparable = 1e6, kSmallestScale = 1e-12;
constexpr double kRelativeError = 1e-4;
constexpr int kSteps = 2;

double LargestOf(const Tensor& tensor) {
  const Quantization& quantization = tensor.quantization();
  if (std::ranges::any_of(quantization.scales, [](float it) { return it < kSmallestScale; })) {
    return INFINITY;
  }
  if (!kValueTypes.Has(tensor.type()) || tensor.type() == Type::kString) return 0;
  if (!tensor.is_quantized() && !kFloatTypes.Has(tensor.type())) return 0;
  Literal copy{
      tensor.type(), {tensor.count()}, {tensor.bytes(), tensor.bytes() + tensor.byte_size()}};
  double largest = 0;
  for (const double value : copy.values()) {
    if (std::isnan(value)) return INFINITY;
    largest = std::max(largest, std::abs(value - quantization.zero_point()));
  }
  // Sums in int32 wrap round, as they do in TensorFlow.
  if (tensor.is_quantized() && largest > 0x1p30) return INFINITY;
  return largest * (tensor.is_quantized() ? std::ranges::max(quantization.scales) : 1);
}

}  // namespace

Rounding::Rounding(Subgraph& graph) {
  for (int i = 0; i < std::ssize(graph.graph().tensors); ++i) {
    if (!graph.Materialize(i).ok()) largest_ = INFINITY;
    if (graph.tensor(i).bytes() != nullptr)
      largest_ = std::max(largest_, LargestOf(graph.tensor(i)));
  }
}

bool Rounding::Explains(const Tensor& result, const Tensor& other) const {
  if (largest_ > kLargestComparable) return true;
  const double gap = checker::DeviationOf(result, other).max_abs;
  // A sum's error follows the size of its terms, which are products.
  const double allowed = kRelativeError * largest_ * largest_;
  if (kFloatTypes.Has(result.type()) || kComplexTypes.Has(result.type())) {
    return gap <= allowed * (BitsOf(result.type()) == 16 ? 100 : 1);
  }
  if (!result.is_quantized()) return gap == 0;
  return gap <= kSteps + allowed / std::ranges::min(result.quantization().scales);
}

}  // namespace flatrun::test
