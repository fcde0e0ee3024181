# The programs of tests/fuzz; docs/fuzzing.md says how to run them.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" tests/fuzz/*.cc)
flatrun_objects(fuzz_support ${sources} core/checker/deviation.cc)
foreach(program graphs reader replay)
  flatrun_objects(fuzz_${program}_main tests/fuzz/targets/${program}.cc)
endforeach()

# Defines replay_<variant>, and in a tree for fuzzing, fuzz_graphs and fuzz_reader.
function(flatrun_fuzzers variant)
  flatrun_test_program(replay_${variant} ${variant} fuzz_replay_main fuzz_support)
  if(NOT FLATRUN_FUZZING)
    return()
  endif()
  foreach(program graphs reader)
    flatrun_test_program(fuzz_${program} ${variant} fuzz_${program}_main fuzz_support)
    target_link_options(fuzz_${program} PRIVATE -fsanitize=fuzzer)
  endforeach()
  # Only the product's own edges guide the search. Tracing the inner loops' comparisons would slow
  # them tenfold, and teaches a mutator that never copies operands nothing.
  list(TRANSFORM FLATRUN_ISAS PREPEND micro_${variant}_ OUTPUT_VARIABLE microkernels)
  foreach(part flatrun_base tuned_${variant} ${microkernels})
    target_compile_options(${part} PRIVATE
      -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
  endforeach()
  target_compile_options(test_support PRIVATE -O1)
endfunction()
