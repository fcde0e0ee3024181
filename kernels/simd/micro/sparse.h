#pragma once

// A matrix product that skips zero weights. The lanes go along the rows, so each weight meets a
// whole strip of them, which is transposed on its way in and on its way out.

#include <cstdint>

#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/micro/isa.h"

namespace flatrun::simd {

// The rows of a strip. 13 vectors of sums leave registers for a weight and an operand, and of wider
// vectors so many would not stay in L1.
constexpr int MostStripRows(int lanes) { return lanes == 4 ? 52 : 64; }
// A strip is multiplied this many steps at a time, which stay in L1.
constexpr int kStripSteps = 128;

struct NonZero {
  int32_t step;  // Within its block of kStripSteps.
  float weight;
};

// Block by block, and within each column by column: how many weights are not zero, and which.
struct SparseMatrix {
  const uint8_t* counts;
  const NonZero* entries;
};

constexpr uint64_t SparseScratchBytes(int columns, int lanes) {
  return uint64_t{sizeof(float)} * MostStripRows(lanes) * (uint64_t{kStripSteps} + columns);
}

namespace FLATRUN_ISA {

// For one segment of floats, and at least four columns.
void MultiplySparse(const GemmArgs& args, const SparseMatrix& matrix, int rows, std::byte* scratch);

}  // namespace FLATRUN_ISA
}  // namespace flatrun::simd
