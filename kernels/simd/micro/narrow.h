#pragma once

// Between the forms in which weights are kept and those in which the kernels read them.

#include "kernels/simd/micro/gemm.h"

namespace flatrun::simd::FLATRUN_ISA {

// Reads the block scales of one of the panels into their scale_room, and gives them: for each
// block, those of the panel's columns.
const float* ReadBlockScales(const PanelRun& panels, int panel);

// Writes the panels as the kernels read them. `spare` has room for them as int8.
void WidenPanels(const PanelRun& panels, const Widening& how, std::byte* spare, std::byte* out);

// Writes `count` weights of 8, 4 or 2 bits as int8, from element `first` on. Unsigned bytes have
// 128 taken off.
void ReadInt8(const std::byte* in, int bits, bool is_unsigned, size_t first, size_t count,
              int8_t* out);
// out[i] = in[i] - zero
void WidenInt8(const int8_t* in, int zero, size_t count, int16_t* out);

// Writes a panel of `steps` steps, each `vectors` wide, as `storage` keeps it. It holds floats for
// float16, and int8 for integers.
void NarrowPanel(const std::byte* panel, int steps, int vectors, Storage storage, std::byte* out);

bool AreFiniteHalves(const std::byte* halves, size_t count);

}  // namespace flatrun::simd::FLATRUN_ISA
