# How flatrun's own code is compiled.
set(FLATRUN_SANITIZERS "" CACHE STRING "The value of -fsanitize= in a native build")
option(FLATRUN_FUZZING "Instrument a sanitized build for libFuzzer" OFF)
option(FLATRUN_COVERAGE "Count the lines that a native build runs, for llvm-cov" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Without -ffp-contract=off, results would depend on which multiply-adds a compiler chose to fuse.
add_compile_options(-pthread -fwrapv -ffp-contract=off -fno-math-errno
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
add_link_options(-pthread)

if(EMSCRIPTEN)
  add_compile_options(-msimd128)
  add_compile_definitions(NDEBUG)
  set(FLATRUN_COLD_OPTIONS -Oz)
  # Unrolled loops hoist their loads, and the engine then spills accumulators.
  set(FLATRUN_HOT_OPTIONS -O3 -fno-unroll-loops)
  # conda-forge pairs Emscripten with a Binaryen that is too old for it.
  set(CMAKE_CXX_LINKER_LAUNCHER
    "${CMAKE_COMMAND}" -E env "EM_BINARYEN_ROOT=${PROJECT_SOURCE_DIR}/node_modules/binaryen")
else()
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_compile_options(-msse4.1)
  endif()
  if(FLATRUN_FUZZING)
    set(FLATRUN_COLD_OPTIONS -O1)
    set(FLATRUN_HOT_OPTIONS -O1 -fno-unroll-loops)
  elseif(FLATRUN_SANITIZERS OR FLATRUN_COVERAGE)
    set(FLATRUN_COLD_OPTIONS -O0)
    set(FLATRUN_HOT_OPTIONS -O1 -fno-unroll-loops)
  else()
    add_compile_options(-fPIC -ffunction-sections -fdata-sections)
    add_compile_definitions(NDEBUG)
    set(FLATRUN_COLD_OPTIONS -O2)
    set(FLATRUN_HOT_OPTIONS -O3 -fno-unroll-loops)
  endif()
endif()

if(FLATRUN_SANITIZERS)
  add_compile_options(-g1 -fsanitize=${FLATRUN_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${FLATRUN_SANITIZERS})
endif()
if(FLATRUN_COVERAGE)
  add_compile_options(-fprofile-instr-generate -fcoverage-mapping)
  add_link_options(-fprofile-instr-generate)
endif()

# Sets `out` to the files that match the patterns, in the folders below them too.
macro(flatrun_glob out)
  file(GLOB_RECURSE ${out} CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" ${ARGN})
endmacro()

# An object library that may have no sources, which CMake itself refuses.
function(flatrun_object_library name)
  set(empty "${PROJECT_BINARY_DIR}/empty.c")
  file(CONFIGURE OUTPUT "${empty}" CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN} "${empty}")
endfunction()

# An object library of our own sources.
function(flatrun_objects name)
  flatrun_object_library(${name} ${ARGN})
  add_dependencies(${name} flatrun_generated)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_include_directories(${name} SYSTEM PRIVATE "${FLATRUN_GENERATED_DIR}")
  target_compile_options(${name} PRIVATE
    ${FLATRUN_COLD_OPTIONS} -Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-psabi)
endfunction()
