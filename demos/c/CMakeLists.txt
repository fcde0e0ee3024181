# A project of its own, built against the installed package: see docs/c-api.md.
cmake_minimum_required(VERSION 3.25)
project(classify LANGUAGES C)

find_package(flatrun REQUIRED)
add_executable(classify classify.c)
target_link_libraries(classify PRIVATE flatrun::flatrun)

if(EMSCRIPTEN)
  # For Node, with its files.
  set_target_properties(classify PROPERTIES SUFFIX .cjs)
  target_link_options(classify PRIVATE
    -O1 -sNODERAWFS -sEXIT_RUNTIME -sALLOW_MEMORY_GROWTH -Wno-pthreads-mem-growth)
endif()
