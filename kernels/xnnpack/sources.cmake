# The files of XNNPACK that hold what microkernels.cc calls.
function(xnnpack_sources isa half tanh elu)
  list(TRANSFORM ARGN REPLACE ".+" "src/x32-transposec/gen/x32-transposec-\\0.c")
  set(XNNPACK_SOURCES_${isa}
    src/f16-f32-vcvt/gen/f16-f32-vcvt-${half}.c
    src/f32-vtanh/gen/f32-vtanh-${tanh}-rational-9-8-div.c
    src/f32-velu/gen/f32-velu-${elu}.c
    ${ARGN}
    PARENT_SCOPE)
endfunction()

if(EMSCRIPTEN)
  xnnpack_sources(baseline wasmsimd-int16-u16 wasmsimd wasmsimd-arm-rr2-p6-u4 4x4-reuse-mov-wasmsimd)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  xnnpack_sources(baseline sse2-int16-u16 sse2 sse2-rr2-p6-u4 4x4-reuse-mov-sse2)
  xnnpack_sources(avx2 f16c-u16 fma3 avx2-rr1-p6-u16 8x8-reuse-mov-avx)
  # It shares the transpose of avx2.
  xnnpack_sources(avx512 avx512skx-u16 avx512f avx512f-rr1-p6-u32)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  xnnpack_sources(baseline neonfp16-u16 neon neonfma-rr1-p6-u8 4x4-reuse-mov-zip-neon)
else()
  xnnpack_sources(baseline scalar-u4 scalar scalar-rr2-p6-u4 4x4-scalar-int)
endif()
