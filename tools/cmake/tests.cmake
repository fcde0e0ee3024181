# One GoogleTest program for each variant of the runtime: a link costs more than a run.
set(FLATRUN_TESTS tests CACHE STRING "The test files and folders to build")

flatrun_object_library(googletest
  "${GOOGLETEST_DIR}/googletest/src/gtest-all.cc"
  "${GOOGLETEST_DIR}/googlemock/src/gmock-all.cc")
foreach(part googletest googlemock)
  target_include_directories(googletest PRIVATE "${GOOGLETEST_DIR}/${part}")
  target_include_directories(googletest SYSTEM PUBLIC "${GOOGLETEST_DIR}/${part}/include")
endforeach()

flatrun_object_library(googletest_main "${GOOGLETEST_DIR}/googlemock/src/gmock_main.cc")
target_link_libraries(googletest_main PRIVATE googletest)

function(flatrun_test_objects name)
  flatrun_objects(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE googletest)
endfunction()

flatrun_glob(support tests/support/*.cc)
flatrun_test_objects(test_support ${support})

flatrun_glob(support tests/core/*.cc tests/kernels/*.cc)
if(EMSCRIPTEN)
  list(FILTER support EXCLUDE REGEX "^tests/core/")
endif()
set(cases ${support})
list(FILTER support EXCLUDE REGEX "_test\\.cc$")
flatrun_test_objects(test_helpers ${support})

list(REMOVE_ITEM cases ${support})
list(JOIN FLATRUN_TESTS "|" picked)
list(FILTER cases INCLUDE REGEX "^(${picked})(/|$)")

# The C++ of the manual's page on delegates, for tests/core/checker_test.cc to include.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS docs/delegates.md)
file(READ docs/delegates.md page)
string(REGEX MATCH "```cpp\n([^`]*)```" _ "${page}")
file(CONFIGURE OUTPUT "${FLATRUN_GENERATED_DIR}/docs/delegates.inc" CONTENT "${CMAKE_MATCH_1}" @ONLY)

# Only the tests of the tuned kernels include headers that differ between variants.
set(tuned_cases ${cases})
list(FILTER tuned_cases INCLUDE REGEX "^tests/kernels/simd/")
list(REMOVE_ITEM cases ${tuned_cases})
flatrun_test_objects(test_cases ${cases})

# Compiled, and no more, to show that the C API's headers are C.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/core/capi" "${FLATRUN_GENERATED_DIR}/flatrun" SYMBOLIC)
flatrun_objects(c_demo demos/c/classify.c)

# A program on one variant of the runtime, and on the given object libraries.
function(flatrun_test_program name variant)
  add_executable(${name} EXCLUDE_FROM_ALL)
  target_link_libraries(${name} PRIVATE ${ARGN} test_support googletest flatrun_${variant})
  if(EMSCRIPTEN)
    set_target_properties(${name} PROPERTIES SUFFIX .cjs)
    # main runs on a worker, so that a test may start threads and wait for them.
    target_link_options(${name} PRIVATE -O1 --profiling-funcs -sENVIRONMENT=node,worker
      -sPROXY_TO_PTHREAD -sEXIT_RUNTIME -sNODERAWFS -sSTACK_SIZE=1MB -sALLOW_MEMORY_GROWTH
      -sMAXIMUM_MEMORY=4GB -Wno-pthreads-mem-growth)
  endif()
endfunction()

# Defines tests_<variant>.
function(flatrun_tests variant)
  flatrun_test_objects(test_cases_${variant} ${tuned_cases})
  target_link_libraries(test_cases_${variant} PRIVATE flatrun_${variant})
  flatrun_test_program(tests_${variant} ${variant}
    test_cases test_cases_${variant} test_helpers googletest_main)
  if(NOT EMSCRIPTEN)
    target_link_libraries(tests_${variant} PRIVATE flatrun_embedding)
    add_dependencies(tests_${variant} c_demo)
  endif()
endfunction()
