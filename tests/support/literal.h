#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/graph/type.h"

namespace flatrun::test {

using Ints = std::vector<int32_t>;
using Numbers = std::vector<double>;

// One level of a sparse tensor: dense, unless it has segments.
struct SparseLevel {
  int dense_size = 0;
  Ints segments, indices;
};

// A tensor written out in a test: F32({2, 2}, {1, 2, 3, 4}).Constant().
struct Literal {
  enum class Role : uint8_t { kPlain, kConstant, kVariable, kAbsent };

  // Each of these returns a changed copy.
  Literal Constant() const;
  // State that starts at zero, whatever the values.
  Literal Variable() const;
  Literal Named(std::string text) const;
  // The file's shape_signature, with -1 for an axis that may be resized.
  Literal Dynamic(Ints signature) const;
  Literal Quantized(float scale, int64_t zero_point = 0) const;
  Literal PerChannel(std::vector<float> channel_scales, int channel_axis = 0,
                     std::vector<int64_t> channel_zero_points = {}) const;
  // `tensors` are the scales, and perhaps the zero points. With `axes` it is multi-axis.
  Literal Blockwise(int size, std::vector<Literal> tensors, Ints axes = {}) const;
  // The same, with blocks of this extent along each axis.
  Literal InBlocks(Ints shape, std::vector<Literal> tensors) const;
  // A constant whose values are the stored ones only.
  Literal Sparse(Ints order, Ints blocks, std::vector<SparseLevel> levels) const;
  // As an expected output: |got - want| <= absolute + relative * |want|.
  Literal Within(double absolute, double relative = 0) const;

  // The stored values, not dequantised; two for each complex element.
  Numbers values() const;

  Type type = Type::kFloat32;
  Ints dims;
  std::vector<std::byte> bytes;  // As a Tensor holds them.
  Role role = Role::kPlain;
  std::string name;
  Ints shape_signature;

  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int axis = 0;
  std::vector<Literal> scale_tensors;
  int block_size = 0;
  Ints block_axes, block_shape;

  Ints traversal_order, block_map;
  std::vector<SparseLevel> sparse_levels;

  double absolute_tolerance = 0, relative_tolerance = 0;
};

// No values stand for zeros. Floats start with a tolerance of a few roundings, the rest with none.
Literal Of(Type type, Ints dims, const Numbers& values = {});
Literal F16(Ints dims, const Numbers& values = {});
Literal F32(Ints dims, const Numbers& values = {});
Literal F64(Ints dims, const Numbers& values = {});
Literal C64(Ints dims, const Numbers& parts = {});
Literal Bool(Ints dims, const Numbers& values = {});
Literal I4(Ints dims, const Numbers& values = {});
Literal I8(Ints dims, const Numbers& values = {});
Literal U8(Ints dims, const Numbers& values = {});
Literal I16(Ints dims, const Numbers& values = {});
Literal I32(Ints dims, const Numbers& values = {});
Literal U32(Ints dims, const Numbers& values = {});
Literal I64(Ints dims, const std::vector<int64_t>& values = {});
Literal U64(Ints dims, const std::vector<uint64_t>& values = {});
Literal Strings(Ints dims, const std::vector<std::string>& values);
// An optional input that is left out.
Literal Absent();

// first, first + step, ...
Numbers Iota(int count, double first = 1, double step = 1);

// Empty if `got` has the type and shape of `want`, and values within its tolerance. NaN equals NaN.
std::string Difference(const Literal& got, const Literal& want);

}  // namespace flatrun::test
