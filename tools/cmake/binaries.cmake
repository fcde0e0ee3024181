# The binaries that ship.
option(FLATRUN_QUICK_LINK "Link without wasm-opt, and keep function names" OFF)
include(wasm/link.cmake)

flatrun_glob(sources wasm/*.cc)
flatrun_objects(flatrun_exports ${sources})
flatrun_glob(link_inputs wasm/*)
list(TRANSFORM link_inputs PREPEND "${PROJECT_SOURCE_DIR}/")

foreach(variant simd relaxed)
  add_executable(binary_${variant})
  target_link_libraries(binary_${variant} PRIVATE flatrun_exports flatrun_${variant})
  target_link_options(binary_${variant} PRIVATE ${FLATRUN_LINK_OPTIONS}
    "$<IF:$<BOOL:${FLATRUN_QUICK_LINK}>,-O1;--profiling-funcs,-O3>")
  set_target_properties(binary_${variant} PROPERTIES
    OUTPUT_NAME flatrun-${variant} SUFFIX .wasm LINK_DEPENDS "${link_inputs}")
endforeach()
