#include "kernels/simd/micro/target.h"

#include "kernels/simd/micro/gemm_tile.h"
#include "kernels/simd/micro/narrow.h"
#include "kernels/simd/micro/pack.h"

namespace flatrun::simd {
namespace {

// x64 with AVX-VNNI reads unsigned bytes, and Arm signed ones. Other x64 saturates pairs of
// products.
Int8Dot ProbeInt8Dot() {
#ifdef __wasm_relaxed_simd__
  const volatile int32_t weights = 0x7f7f7f7f, bytes = -1;
  const int32_t sum = DotInt8(As<I8x16>(Splat(weights)), As<U8x16>(Splat(bytes)), I32x4{})[0];
  if (sum == 4 * 127 * 255) return Int8Dot::kUnsigned;
  if (sum == 4 * 127 * -1) return Int8Dot::kSigned;
#endif
  return Int8Dot::kUnusable;
}

}  // namespace

Target& CurrentTarget() {
  static Target target = {.lanes = kLanes,
                          .int8_dot = ProbeInt8Dot(),
                          .has_wide_tile = kHasWideTile,
                          .has_tall_tile = kHasTallTile,
                          .multiply = MultiplyPanels,
                          .widens_in_registers = WidensInRegisters,
                          .widen = WidenPanels,
                          .pack_columns = PackColumns,
                          .pack_rows = PackRows};
  return target;
}

}  // namespace flatrun::simd
