#pragma once

// The products that do not fill a tile from one panel of whole words: a single row, which meets
// several panels at once and may widen their weights as it goes, and weights scaled in blocks.

#include "kernels/simd/micro/gemm.h"

namespace flatrun::simd::FLATRUN_ISA {

// Whether MultiplyRow takes these panels.
bool HasRowKernel(const GemmArgs& args, const PanelRun& panels);
void MultiplyRow(const GemmArgs& args, const PanelRun& panels, int row);

// For panels of whole words that have blocks.
void MultiplyBlocks(const GemmArgs& args, const PanelRun& panels, int first_row, int end_row);

}  // namespace flatrun::simd::FLATRUN_ISA
