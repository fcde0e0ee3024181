# `npm run build` and `npm test` fetch the toolchain and configure this; see docs/development.md.
cmake_minimum_required(VERSION 3.25)

set(CMAKE_USER_MAKE_RULES_OVERRIDE "${CMAKE_CURRENT_LIST_DIR}/tools/cmake/direct_clang.cmake")
project(flatrun LANGUAGES C CXX)

include(tools/cmake/flags.cmake)
include(tools/cmake/generated.cmake)
include(tools/cmake/xnnpack.cmake)
include(tools/cmake/microkernels.cmake)
include(tools/cmake/text_libraries.cmake)

flatrun_glob(sources core/base/*.cc core/graph/*.cc core/optimize/*.cc core/plan/*.cc
  core/runtime/*.cc kernels/ops/*.cc)
list(REMOVE_ITEM sources kernels/ops/builtin_ops.cc)
flatrun_objects(flatrun_base ${sources})
flatrun_objects(op_table kernels/ops/builtin_ops.cc)

# For C and C++ programs; the npm package has none of it.
flatrun_glob(sources core/capi/*.cc core/checker/*.cc)
flatrun_objects(flatrun_embedding ${sources} kernels/builtins.cc)

# Defines flatrun_<variant>, the whole runtime. Only the tuned kernels are compiled for each
# variant, with the flags given after its name.
function(flatrun_runtime variant)
  flatrun_glob(sources kernels/simd/*.cc)
  list(FILTER sources EXCLUDE REGEX "^kernels/simd/micro/")
  flatrun_objects(tuned_${variant} ${sources})
  target_compile_options(tuned_${variant} PRIVATE ${ARGN})

  add_library(flatrun_${variant} INTERFACE)
  target_compile_options(flatrun_${variant} INTERFACE ${ARGN})
  target_link_libraries(flatrun_${variant} INTERFACE
    $<TARGET_OBJECTS:flatrun_base> $<TARGET_OBJECTS:op_table>
    $<TARGET_OBJECTS:farmhash> $<TARGET_OBJECTS:re2> $<TARGET_OBJECTS:tuned_${variant}>)
  foreach(isa IN LISTS FLATRUN_ISAS)
    flatrun_microkernels(${variant} ${isa} ${ARGN})
  endforeach()
endfunction()

include(tools/cmake/libraries.cmake)
include(tools/cmake/tests.cmake)
include(tools/cmake/fuzzers.cmake)

if(EMSCRIPTEN)
  flatrun_runtime(simd)
  flatrun_runtime(relaxed -mrelaxed-simd)
  include(tools/cmake/binaries.cmake)
  include(tools/cmake/helpers.cmake)
  flatrun_libraries(simd STATIC)
  include(tools/cmake/operator_list.cmake)
  flatrun_tests(simd)
  flatrun_tests(relaxed)
  flatrun_fuzzers(simd)
  flatrun_fuzzers(relaxed)
else()
  flatrun_runtime(native)
  flatrun_libraries(native SHARED)
  include(tools/cmake/addon.cmake)
  flatrun_tests(native)
  flatrun_fuzzers(native)
endif()
