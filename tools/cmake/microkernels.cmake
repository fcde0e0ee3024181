# The inner loops, which are compiled once for each instruction set. kernels/simd/targets.cc chooses
# among them. An inline function of another namespace may be compiled in each, and a linker keeps
# the first that it meets, so the list goes from the baseline up.
set(FLATRUN_ISAS baseline)
if(NOT EMSCRIPTEN AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  list(APPEND FLATRUN_ISAS avx2 avx512)
  set(FLATRUN_FLAGS_avx2 -mavx2 -mfma -mf16c)
  set(FLATRUN_FLAGS_avx512 ${FLATRUN_FLAGS_avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq)
endif()

# Adds them to flatrun_<variant>, with the flags given after the instruction set's name.
function(flatrun_microkernels variant isa)
  set(name ${variant}_${isa})
  flatrun_glob(sources kernels/simd/micro/*.cc)
  flatrun_objects(micro_${name} ${sources})
  target_compile_options(micro_${name} PRIVATE ${FLATRUN_HOT_OPTIONS})
  if(NOT EMSCRIPTEN)
    # Reading the headers takes longer than compiling most of these files.
    set_target_properties(micro_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    list(FILTER sources INCLUDE REGEX "/gemm")
    set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  flatrun_glob(sources kernels/xnnpack/*.cc)
  flatrun_objects(xnnpack_table_${name} ${sources})
  target_link_libraries(xnnpack_table_${name} PRIVATE xnnpack_headers)
  xnnpack_microkernels(xnnpack_${name} ${XNNPACK_SOURCES_${isa}})

  foreach(part micro xnnpack_table xnnpack)
    target_compile_definitions(${part}_${name} PRIVATE FLATRUN_ISA=${isa})
    target_compile_options(${part}_${name} PRIVATE ${FLATRUN_FLAGS_${isa}} ${ARGN})
    target_link_libraries(flatrun_${variant} INTERFACE $<TARGET_OBJECTS:${part}_${name}>)
  endforeach()
endfunction()
