#pragma once

#include <cstdint>
#include <span>

#include "kernels/simd/micro/binary.h"
#include "kernels/simd/micro/copy.h"
#include "kernels/simd/micro/depthwise.h"
#include "kernels/simd/micro/dot_rows.h"
#include "kernels/simd/micro/fold.h"
#include "kernels/simd/micro/fourier.h"
#include "kernels/simd/micro/gemm.h"
#include "kernels/simd/micro/narrow.h"
#include "kernels/simd/micro/pack.h"
#include "kernels/simd/micro/quantize.h"
#include "kernels/simd/micro/recode.h"
#include "kernels/simd/micro/resize.h"
#include "kernels/simd/micro/rowwise.h"
#include "kernels/simd/micro/sparse.h"
#include "kernels/simd/micro/spread.h"
#include "kernels/simd/micro/unary.h"
#include "kernels/simd/micro/winograd.h"
#include "kernels/xnnpack/microkernels.h"

// The functions of those headers that code outside this folder calls.
// clang-format off
#define FLATRUN_MICROKERNELS(X) \
  X(AddPixels) X(AreFiniteHalves) X(ArgMax) X(BlendAcross) X(BlendBytesAcross) X(BlendDown) \
  X(ChooseDepthwise) X(Combine) X(CombineInt32) X(CopyRuns) X(CountUpToLastAbove) \
  X(DepthwisePaddingRow) X(DotRows) X(Exponentiate) X(FillRuns) X(FillSteps) X(FindMinMax) \
  X(FoldPlaces) X(Gather) X(HalfToFloat) X(InterleaveThree) X(LeakyRelu) X(LogSoftmaxRows) \
  X(LoopFor) X(MultiplyByColumn) X(MultiplyPanels) X(MultiplySparse) X(NarrowPanel) X(Negate) \
  X(Normalize) X(PackColumns) X(PackRows) X(PickRuns) X(PowerOrCompare) X(QuantizeRows) \
  X(QuantizeRun) X(ReadInt8) X(Recode) X(ScatterScaled) X(Select) X(SoftmaxRows) X(SumRows) \
  X(TanhGelu) X(TermsFor) X(TransformReals) X(Transpose32) X(TransposeBytes) X(WidenInt8) \
  X(WidenPanels) X(WidensInRegisters) X(WinogradFor)
// clang-format on

namespace flatrun::simd {

// What the int8 dot product makes of a row's bytes. Wasm defines it for only 7 of their bits.
enum class Int8Dot : uint8_t { kUnusable, kUnsigned, kSigned };

// One compiled copy of the microkernels, and what packing and planning have to know of it.
struct Target {
  const char* name = "wasm";
  Int8Dot int8_dot = Int8Dot::kUnusable;  // Ask CurrentInt8Dot, since wasm has to probe it.
  // See isa.h.
  int lanes, registers, widest_panel;
  bool has_wide_tile, has_tall_tile, has_masked_stores;

#define FLATRUN_POINTER(name) decltype(&FLATRUN_ISA::name) name;  // NOLINT(*-macro-parentheses)
  FLATRUN_MICROKERNELS(FLATRUN_POINTER)
#undef FLATRUN_POINTER
};

namespace FLATRUN_ISA {

#define FLATRUN_ENTRY(name) .name = (name),
inline constexpr Target kCompiled = {.lanes = kLanes,
                                     .registers = kRegisters,
                                     .widest_panel = kWidestPanel,
                                     .has_wide_tile = kHasWideTile,
                                     .has_tall_tile = kHasTallTile,
                                     .has_masked_stores = kHasMaskedStores,
                                     FLATRUN_MICROKERNELS(FLATRUN_ENTRY)};
#undef FLATRUN_ENTRY

}  // namespace FLATRUN_ISA

#ifdef __wasm__
// A constant, so that calls through it are direct ones.
[[gnu::always_inline]] constexpr const Target& CurrentTarget() { return baseline::kCompiled; }
Int8Dot CurrentInt8Dot();
#else
// Those that this processor can run, from the baseline to the fastest.
std::span<const Target> SupportedTargets();
// The one that FLATRUN_TARGET in the environment names, or else the fastest. Only a test may change
// it, and only while no model is loaded.
Target& CurrentTarget();
inline Int8Dot CurrentInt8Dot() { return CurrentTarget().int8_dot; }
#endif

}  // namespace flatrun::simd
