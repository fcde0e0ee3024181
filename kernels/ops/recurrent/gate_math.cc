#include "kernels/ops/recurrent/gate_math.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "kernels/ops/common/lanes.h"
#include "kernels/ops/common/reals.h"
#include "kernels/ops/layers/parameters.h"
#include "kernels/ops/layers/products.h"

namespace flatrun {
namespace {

using Int8x8 = int8_t __attribute__((ext_vector_type(8)));
using Int16x8 = int16_t __attribute__((ext_vector_type(8)));

// The products of this many bytes with int16 values add up within an int32.
constexpr int kChunk = 512;
constexpr int kStep = 8;
// Adding this rounds a float below 2^22 to a whole number, which is then in its low bits.
constexpr float kRounder = 0x1.8p23F;

// Lane i is bytes[2i] * x[2i] + bytes[2i + 1] * x[2i + 1].
Lanes<int32_t> PairProducts(const int8_t* bytes, Int16x8 x) {
  Int8x8 narrow;
  std::memcpy(&narrow, bytes, sizeof(narrow));
  const auto wide = __builtin_convertvector(narrow, Int16x8);
#ifdef __wasm_simd128__
  return __builtin_wasm_dot_s_i32x4_i16x8(wide, x);
#else
  return ConvertLanes<int32_t>(wide.even) * ConvertLanes<int32_t>(x.even) +
         ConvertLanes<int32_t>(wide.odd) * ConvertLanes<int32_t>(x.odd);
#endif
}

// Writes x as multiples of the scale that it returns, which is NaN unless all of x is finite.
float QuantizeToInt16(const float* x, int count, int16_t* out) {
  Lanes<float> largest = 0, poison = 0;
  for (int i = 0; i < count; i += kLanes) {
    const Lanes<float> size = __builtin_elementwise_abs(LoadLanes(x + i, count - i));
    largest = largest < size ? size : largest;
    poison += size * 0;
  }
  const float range = std::max(std::max(largest[0], largest[1]), std::max(largest[2], largest[3]));
  MapLanes(x, out, count, [&](Lanes<float> value) {
    const Lanes<float> steps = value / (range > 0 ? range : 1) * INT16_MAX + kRounder;
    return ConvertLanes<int16_t>(std::bit_cast<Lanes<int32_t>>(steps));
  });
  return range / INT16_MAX + (poison[0] + poison[1] + poison[2] + poison[3]);
}

// x takes 16 bits, so this is as good as dequantising the matrix, and far faster.
[[gnu::flatten]] void AddByteProduct(const Tensor& matrix, int first, int count, const float* x,
                                     float* sums) {
  // The zeros after x meet the start of the next row, or the tensor's spare bytes.
  std::array<Int16x8, kChunk / kStep> steps;
  const int used = DivideUp(count, kStep), rows = matrix.dim(0), columns = matrix.dim(1);
  steps[used - 1] = 0;
  const float scale = QuantizeToInt16(x + first, count, reinterpret_cast<int16_t*>(steps.data()));
  const std::span<const float> scales = matrix.quantization().scales;
  for (int row = 0; row < rows; row += kLanes) {
    const int left = rows - row;
    const int8_t* a = matrix.data<int8_t>() + row * columns + first;
    const int8_t* b = left > 1 ? a + columns : a;
    const int8_t* c = left > 2 ? b + columns : b;
    const int8_t* d = left > 3 ? c + columns : c;
    Lanes<int32_t> sum_a = 0, sum_b = 0, sum_c = 0, sum_d = 0;
    for (int i = 0; i < used; ++i) {
      sum_a += PairProducts(a + i * kStep, steps[i]);
      sum_b += PairProducts(b + i * kStep, steps[i]);
      sum_c += PairProducts(c + i * kStep, steps[i]);
      sum_d += PairProducts(d + i * kStep, steps[i]);
    }
    const Lanes<float> row_scales = scales.size() > 1 ? LoadLanes(&scales[row], left) : scales[0];
    const Lanes<float> total = ConvertLanes<float>(SumEach<int32_t>(sum_a, sum_b, sum_c, sum_d));
    AddLanes<float>(sums + row, total * row_scales * scale, left);
  }
}

// For bytes that are unsigned or have zero points, which converters seldom write.
void AddDequantizedProduct(const Tensor& matrix, int first, int count, const float* x,
                           float* sums) {
  std::array<float, kChunk> reals;
  for (int row = 0; row < matrix.dim(0); ++row) {
    ReadReals(matrix, row * matrix.dim(1) + first, std::span(reals.data(), count));
    AddMatrixTimesVector(reals.data(), 1, count, x + first, sums + row);
  }
}

// exp(x) - 1 = 2^n (exp(r) - 1) + (2^n - 1), where x = n ln 2 + r.
Lanes<float> ExpMinusOne(Lanes<float> x) {
  constexpr float kLimit = 87, kLn2High = 0x1.62e4p-1F, kLn2Low = std::numbers::ln2 - kLn2High;
  x = x < -kLimit ? -kLimit : (x > kLimit ? kLimit : x);
  const Lanes<float> rounded = x * std::numbers::log2e_v<float> + kRounder, n = rounded - kRounder;
  const auto power =
      std::bit_cast<Lanes<float>>((std::bit_cast<Lanes<uint32_t>>(rounded) + 127) << 23);
  const Lanes<float> r = x - n * kLn2High - n * kLn2Low;
  const Lanes<float> tail = 1.F / 24 + r * (1.F / 120 + r * (1.F / 720 + r * (1.F / 5040)));
  return power * (r + r * r * (1.F / 2 + r * (1.F / 6 + r * tail))) + (power - 1);
}

}  // namespace

void AddProduct(const Tensor& matrix, const float* x, float* sums) {
  const int columns = matrix.dim(1);
  if (matrix.type() == Type::kFloat32) {
    return AddMatrixTimesVector(matrix.data<float>(), matrix.dim(0), columns, x, sums);
  }
  const bool is_symmetric = (matrix.type() == Type::kInt8 || HoldsSignedBytes(matrix)) &&
                            std::ranges::all_of(matrix.quantization().zero_points,
                                                [](int64_t zero) { return zero == 0; });
  for (int first = 0, count = 0; first < columns; first += count) {
    count = std::min(kChunk, columns - first);
    (is_symmetric ? AddByteProduct : AddDequantizedProduct)(matrix, first, count, x, sums);
  }
}

[[gnu::flatten]] void ApplyLogistic(std::span<float> values) {
  MapLanes(values.data(), values.data(), values.size(),
           [](Lanes<float> x) { return 1 / (2 + ExpMinusOne(-x)); });
}

[[gnu::flatten]] void ApplyTanh(std::span<float> values) {
  MapLanes(values.data(), values.data(), values.size(), [](Lanes<float> x) {
    const Lanes<float> grown = ExpMinusOne(x + x);
    return grown / (grown + 2);
  });
}

void Activate(const Activation& activation, std::span<float> values) {
  if (activation.kind == Activation::kTanh) return ApplyTanh(values);
  if (activation.kind == Activation::kSignBit) return activation.Apply(values);
  Clamp(values.data(), values.size(), activation.min, activation.max);
}

void MultiplyBy(const float* factors, std::span<float> values) {
  float* out = values.data();
  for (int i = 0, left = values.size(); left > 0; i += kLanes, left -= kLanes) {
    StoreLanes<float>(out + i, LoadLanes(out + i, left) * LoadLanes(factors + i, left), left);
  }
}

}  // namespace flatrun
