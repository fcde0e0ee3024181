#pragma once

// docs/limits.md states each of these.

#include <cstddef>
#include <cstdint>

namespace flatrun {

constexpr int kMaxRank = 8;
// Of elements and of bytes, so that an index into a tensor fits in an int.
constexpr int64_t kMaxTensorSize = INT32_MAX;
// In one tensor. Filling one is a call for each string, and cannot be stopped midway.
constexpr int kMaxStrings = 1 << 24;
// What a 32-bit heap can hold, on every target, so that a model is refused everywhere or nowhere.
constexpr uint64_t kMaxBufferBytes = UINT32_MAX - (1 << 20);

// Of all subgraphs together. A small file can name one table a million times.
constexpr uint64_t kMaxSubgraphs = 1 << 16;
constexpr uint64_t kMaxNodes = 1 << 18;
constexpr uint64_t kMaxTensors = 1 << 20;
constexpr uint64_t kMaxOperands = 1 << 22;
// The names, scales and custom options that a host may be handed copies of.
constexpr uint64_t kMaxDescribedBytes = 256 << 20;
// A graph's bookkeeping may take this much even under a lower memory cap.
constexpr uint64_t kUncappedBookkeepingBytes = 64 << 20;

// A sparse tensor may expand to the larger of these: a size, and a multiple of its stored values.
constexpr uint64_t kSparseAllowanceBytes = 64 << 20;
constexpr uint64_t kMaxSparseRatio = 1024;

// In bytes. Each node that names a resource variable keeps a copy of the name.
constexpr size_t kMaxVariableName = 2048;

constexpr int kMaxCallDepth = 32;
constexpr int kMaxThreads = 64;

}  // namespace flatrun
