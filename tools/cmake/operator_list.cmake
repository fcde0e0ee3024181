# The program that tools/operators/table.mjs asks which kernels there are.
flatrun_objects(operator_list_main tools/operators/list.cc)
add_executable(operator_list EXCLUDE_FROM_ALL)
target_link_libraries(operator_list PRIVATE operator_list_main flatrun_simd)
target_link_options(operator_list PRIVATE -O1 -sENVIRONMENT=node,worker -sEXIT_RUNTIME)
set_target_properties(operator_list PROPERTIES SUFFIX .cjs)
