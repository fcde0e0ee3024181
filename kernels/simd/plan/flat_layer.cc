#include "kernels/simd/plan/flat_layer.h"

#include <algorithm>
#include <cstring>

#include "kernels/simd/micro/target.h"

namespace flatrun::simd {

FlatLayer::FlatLayer(int value, size_t count, size_t in_size, size_t out_size, double vector_cost)
    : count_(count), in_size_(in_size), out_size_(out_size) {
  rows = static_cast<int>(DivideUp(count, kRowElements));
  row_bytes = kRowElements * out_size;
  output_bytes = uint64_t{1} * count * out_size;
  inputs = {{value, kRowElements * in_size}};
  cost = vector_cost * static_cast<double>(count) / 4;
}

void FlatLayer::Run(const Job& job) const {
  const size_t first = job.rows.begin * kRowElements;
  Map(job.input(0, first * in_size_), std::min(job.rows.end * kRowElements, count_) - first,
      job.output(first * out_size_));
}

RecodeLayer::RecodeLayer(int value, const Coding& from, int count, const Finish& finish)
    : FlatLayer(value, count, BitsOf(from.type) / 8, finish.element_size(), 8),
      from_(from),
      finish_(finish) {}

void RecodeLayer::Map(const std::byte* in, size_t count, std::byte* out) const {
  CurrentTarget().Recode(in, from_, count, finish_, out);
}

void CopyLayer::Map(const std::byte* in, size_t count, std::byte* out) const {
  std::memcpy(out, in, count);
}

}  // namespace flatrun::simd
