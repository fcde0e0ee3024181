#pragma once

#include <cstddef>
#include <cstdint>

namespace flatrun {

constexpr int kMaxRank = 8;
// Of elements and of bytes, so that an index into a tensor fits in an int.
constexpr int64_t kMaxTensorSize = INT32_MAX;
// Tensors, nodes and operands of all subgraphs together. A file can name one table a million times.
constexpr size_t kMaxGraphItems = size_t{1} << 22;
constexpr size_t kMaxSubgraphs = size_t{1} << 16;
constexpr int kMaxCallDepth = 32;
constexpr int kMaxThreads = 64;

}  // namespace flatrun
