# The binaries that ship: for each kind of SIMD a complete one, and a common one that lacks the
# operators of kernels/ops/rare_ops.txt, and what only language models need.
option(FLATRUN_QUICK_LINK "Link without wasm-opt, and keep function names" OFF)
include(wasm/link.cmake)

flatrun_glob(sources binding/*.cc wasm/*.cc)
list(FILTER sources EXCLUDE REGEX ^wasm/helpers/)
list(REMOVE_ITEM sources binding/open_axes.cc)
flatrun_objects(flatrun_exports ${sources})
flatrun_objects(rare_exports binding/open_axes.cc)
flatrun_glob(link_inputs wasm/*)
list(FILTER link_inputs EXCLUDE REGEX ^wasm/helpers/)
list(TRANSFORM link_inputs PREPEND "${PROJECT_SOURCE_DIR}/")

flatrun_objects(common_op_table kernels/ops/builtin_ops.cc)
target_compile_definitions(common_op_table PRIVATE FLATRUN_WITHOUT_RARE_OPS)

# Defines binary_<name>, of the given objects.
function(flatrun_binary name)
  add_executable(binary_${name})
  target_link_libraries(binary_${name} PRIVATE flatrun_exports ${ARGN})
  target_link_options(binary_${name} PRIVATE ${FLATRUN_LINK_OPTIONS}
    "$<IF:$<BOOL:${FLATRUN_QUICK_LINK}>,-O1;--profiling-funcs,${FLATRUN_OPTIMIZED_LINK}>")
  set_target_properties(binary_${name} PROPERTIES
    OUTPUT_NAME flatrun-${name} SUFFIX .wasm LINK_DEPENDS "${link_inputs}")
endfunction()

foreach(variant simd relaxed)
  get_target_property(objects flatrun_${variant} INTERFACE_LINK_LIBRARIES)
  flatrun_binary(${variant} ${objects} $<TARGET_OBJECTS:rare_exports>)
  list(REMOVE_ITEM objects $<TARGET_OBJECTS:re2>)
  list(TRANSFORM objects REPLACE ":op_table>" ":common_op_table>")
  flatrun_binary(${variant}-common ${objects})
endforeach()
