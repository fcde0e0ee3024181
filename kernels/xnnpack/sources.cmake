# The files of XNNPACK that hold what microkernels.cc calls.
function(xnnpack_sources out half tanh elu transpose)
  set(${out}
    src/f16-f32-vcvt/gen/f16-f32-vcvt-${half}.c
    src/f32-vtanh/gen/f32-vtanh-${tanh}-rational-9-8-div.c
    src/f32-velu/gen/f32-velu-${elu}-rr2-p6-u4.c
    src/x32-transposec/gen/x32-transposec-4x4-${transpose}.c
    PARENT_SCOPE)
endfunction()

xnnpack_sources(XNNPACK_SOURCES_WASM wasmsimd-int16-u16 wasmsimd wasmsimd-arm reuse-mov-wasmsimd)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  xnnpack_sources(XNNPACK_SOURCES_NATIVE sse2-int16-u16 sse2 sse2 reuse-mov-sse2)
else()
  xnnpack_sources(XNNPACK_SOURCES_NATIVE scalar-u4 scalar scalar scalar-int)
endif()
