#include "kernels/xnnpack/microkernels.h"

#include <cmath>
#include <cstdint>

#include "xnnpack/microparams.h"
#include "xnnpack/transpose.h"
#include "xnnpack/vcvt.h"
#include "xnnpack/vunary.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

#if defined(__wasm_simd128__)
constexpr auto kHalfToFloat = xnn_f16_f32_vcvt_ukernel__wasmsimd_int16_u16;
constexpr auto kTanh = xnn_f32_vtanh_ukernel__wasmsimd_rational_9_8_div_u4;
constexpr auto kElu = xnn_f32_velu_ukernel__wasmsimd_arm_rr2_p6_u4;
constexpr auto kTranspose32 = xnn_x32_transposec_ukernel__4x4_reuse_mov_wasmsimd;
#elif defined(__AVX512F__)
constexpr auto kHalfToFloat = xnn_f16_f32_vcvt_ukernel__avx512skx_u16;
constexpr auto kTanh = xnn_f32_vtanh_ukernel__avx512f_rational_9_8_div_u16;
constexpr auto kElu = xnn_f32_velu_ukernel__avx512f_rr1_p6_u32;
constexpr auto kTranspose32 = xnn_x32_transposec_ukernel__8x8_reuse_mov_avx;
#elif defined(__AVX2__)
constexpr auto kHalfToFloat = xnn_f16_f32_vcvt_ukernel__f16c_u16;
constexpr auto kTanh = xnn_f32_vtanh_ukernel__fma3_rational_9_8_div_u16;
constexpr auto kElu = xnn_f32_velu_ukernel__avx2_rr1_p6_u16;
constexpr auto kTranspose32 = xnn_x32_transposec_ukernel__8x8_reuse_mov_avx;
#elif defined(__aarch64__)
constexpr auto kHalfToFloat = xnn_f16_f32_vcvt_ukernel__neonfp16_u16;
constexpr auto kTanh = xnn_f32_vtanh_ukernel__neon_rational_9_8_div_u4;
constexpr auto kElu = xnn_f32_velu_ukernel__neonfma_rr1_p6_u8;
constexpr auto kTranspose32 = xnn_x32_transposec_ukernel__4x4_reuse_mov_zip_neon;
#elif defined(__SSE2__)
constexpr auto kHalfToFloat = xnn_f16_f32_vcvt_ukernel__sse2_int16_u16;
constexpr auto kTanh = xnn_f32_vtanh_ukernel__sse2_rational_9_8_div_u4;
constexpr auto kElu = xnn_f32_velu_ukernel__sse2_rr2_p6_u4;
constexpr auto kTranspose32 = xnn_x32_transposec_ukernel__4x4_reuse_mov_sse2;
#else
constexpr auto kHalfToFloat = xnn_f16_f32_vcvt_ukernel__scalar_u4;
constexpr auto kTanh = xnn_f32_vtanh_ukernel__scalar_rational_9_8_div_u1;
constexpr auto kElu = xnn_f32_velu_ukernel__scalar_rr2_p6_u4;
constexpr auto kTranspose32 = xnn_x32_transposec_ukernel__4x4_scalar_int;
#endif

}  // namespace

void HalfToFloat(const void* in, size_t count, float* out) {
  if (count == 0) return;
  kHalfToFloat(count * sizeof(xnn_float16), static_cast<const xnn_float16*>(in), out, nullptr);
}

void Tanh(const float* in, size_t count, float* out) {
  const xnn_f32_default_params params{};
  kTanh(count * sizeof(float), in, out, &params);
}

void Elu(const float* in, size_t count, float* out) {
  const xnn_f32_elu_params params = {{.prescale = 1, .alpha = 1, .beta = 1}};
  kElu(count * sizeof(float), in, out, &params);
}

void Transpose32(const void* in, size_t in_stride, size_t rows, size_t columns, void* out,
                 size_t out_stride) {
  kTranspose32(static_cast<const uint32_t*>(in), static_cast<uint32_t*>(out), in_stride, out_stride,
               columns, rows);
}

}  // namespace flatrun::simd::FLATRUN_ISA
