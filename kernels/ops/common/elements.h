#pragma once

#include <cstdint>
#include <span>

#include "core/runtime/tensor.h"

namespace flatrun {

// A run of a tensor's elements, from index `first`, converted as CAST does and with no regard to
// quantisation: integers wrap, a float is truncated and saturated (NaN gives 0), and a complex
// number counts by its real part. A uint64 keeps its bits in an int64. Takes all kNumberTypes.
void ReadElements(const Tensor& tensor, int first, std::span<float> out);
void ReadElements(const Tensor& tensor, int first, std::span<double> out);
void ReadElements(const Tensor& tensor, int first, std::span<int64_t> out);
// Sub-byte elements must be written in order, since each clears the bits above it in its byte.
void WriteElements(Tensor& tensor, int first, std::span<const float> values);
void WriteElements(Tensor& tensor, int first, std::span<const double> values);
void WriteElements(Tensor& tensor, int first, std::span<const int64_t> values);

constexpr TypeSet kNumberTypes = {kByteSizedTypes, kSubByteTypes};

// How many elements kernels widen at a time, on the stack.
constexpr int kBlockSize = 256;

}  // namespace flatrun
