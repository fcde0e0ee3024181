# XNNPACK's own CMake has no wasm support, and flatrun needs only a few of its microkernels.
include(kernels/xnnpack/sources.cmake OPTIONAL)
flatrun_glob(unused kernels/xnnpack/*.cmake)

add_library(xnnpack_headers INTERFACE)
target_include_directories(xnnpack_headers SYSTEM INTERFACE
  "${XNNPACK_DIR}/include" "${XNNPACK_DIR}/src" "${PTHREADPOOL_DIR}/include" "${FXDIV_DIR}/include")
target_compile_definitions(xnnpack_headers INTERFACE
  XNN_LOG_LEVEL=0 XNN_ENABLE_CPUINFO=0 XNN_ENABLE_AVX512F=1 XNN_ENABLE_AVX512SKX=1)

# An object library of the given files, by their paths in XNNPACK.
function(xnnpack_microkernels name)
  list(TRANSFORM ARGN PREPEND "${XNNPACK_DIR}/" OUTPUT_VARIABLE sources)
  flatrun_object_library(${name} ${sources})
  target_link_libraries(${name} PRIVATE xnnpack_headers)
  # Its math.h calls rint without declaring it.
  target_compile_options(${name} PRIVATE -O2 -fno-sanitize=undefined "SHELL:-include math.h")
endfunction()
