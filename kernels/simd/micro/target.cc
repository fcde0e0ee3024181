#include "kernels/simd/micro/target.h"

#include "kernels/simd/micro/vector.h"

namespace flatrun::simd {

#if defined(__wasm_relaxed_simd__)
// x64 with AVX-VNNI reads unsigned bytes, and Arm signed ones. Other x64 saturates pairs of
// products.
Int8Dot CurrentInt8Dot() {
  static const Int8Dot probed = [] {
    using baseline::As, baseline::Splat;
    const volatile int32_t weights = 0x7f7f7f7f, bytes = -1;
    const int32_t sum = baseline::DotInt8(As<baseline::VecI8>(Splat(weights)),
                                          As<baseline::VecU8>(Splat(bytes)), baseline::VecI32{})[0];
    if (sum == 4 * 127 * 255) return Int8Dot::kUnsigned;
    return sum == 4 * 127 * -1 ? Int8Dot::kSigned : Int8Dot::kUnusable;
  }();
  return probed;
}
#elif defined(__wasm__)
Int8Dot CurrentInt8Dot() { return Int8Dot::kUnusable; }
#else
namespace FLATRUN_ISA {

// For kernels/simd/targets.cc, which cannot see this instruction set's declarations.
extern const Target kTarget = kCompiled;

}  // namespace FLATRUN_ISA
#endif

}  // namespace flatrun::simd
