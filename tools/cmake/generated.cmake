# The headers that the build writes: the schema's readers, and the list of operators.
set(FLATRUN_OMIT_OPS "" CACHE STRING "Operators to leave out, by the names in FLATRUN_OP lines")
set(FLATRUN_GENERATED_DIR "${PROJECT_BINARY_DIR}/generated")

find_program(FLATC flatc REQUIRED)
cmake_path(GET FLATC PARENT_PATH flatc_dir)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h
  HINTS "${flatc_dir}/../include" NO_CMAKE_FIND_ROOT_PATH REQUIRED)

# Only this folder is exposed: the headers beside it are the host's, and would shadow wasm's.
file(MAKE_DIRECTORY "${FLATRUN_GENERATED_DIR}")
file(CREATE_LINK "${FLATBUFFERS_INCLUDE_DIR}/flatbuffers" "${FLATRUN_GENERATED_DIR}/flatbuffers"
  SYMBOLIC)

# No --scoped-enums, because ARG_MAX is a macro of limits.h; no object API, which is slow to parse.
flatrun_glob(schemas schema/*.fbs)
list(TRANSFORM schemas REPLACE "(.+)\\.fbs" "${FLATRUN_GENERATED_DIR}/\\1_generated.h"
  OUTPUT_VARIABLE schema_headers)
list(APPEND schema_headers "${FLATRUN_GENERATED_DIR}/schema/model_bfbs_generated.h")
add_custom_command(OUTPUT ${schema_headers}
  COMMAND "${FLATC}" --cpp --bfbs-gen-embed -o "${FLATRUN_GENERATED_DIR}/schema" ${schemas}
  DEPENDS ${schemas}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Compiling the schema"
  VERBATIM)

flatrun_glob(op_sources kernels/ops/*.cc)
set(op_list "${FLATRUN_GENERATED_DIR}/kernels/ops/op_list.inc")
add_custom_command(OUTPUT "${op_list}"
  COMMAND "${CMAKE_COMMAND}" "-DSOURCES=${op_sources}" "-DOMIT=${FLATRUN_OMIT_OPS}"
    -DRARE=kernels/ops/rare_ops.txt "-DOUTPUT=${op_list}" -P tools/cmake/list_ops.cmake
  DEPENDS ${op_sources} kernels/ops/rare_ops.txt tools/cmake/list_ops.cmake
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Listing the operators"
  VERBATIM)

add_custom_target(flatrun_generated DEPENDS ${schema_headers} "${op_list}")
