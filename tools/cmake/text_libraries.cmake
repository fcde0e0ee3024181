# The libraries that define operators on text. Only the files that call them see their headers.

# LSH_PROJECTION and StringToHashBucketFast are defined by FarmHash's fingerprint.
flatrun_object_library(farmhash "${FARMHASH_DIR}/src/farmhash.cc")
target_compile_options(farmhash PRIVATE ${FLATRUN_COLD_OPTIONS} -w)
target_include_directories(farmhash SYSTEM PRIVATE "${FARMHASH_DIR}/src")
set_source_files_properties(kernels/ops/lookup/lsh_projection.cc kernels/ops/text/numbers.cc
  PROPERTIES COMPILE_OPTIONS "-isystem;${FARMHASH_DIR}/src")

# TensorFlow's regular expressions are RE2's.
set(sources bitstate compile dfa nfa onepass parse prog re2 regexp simplify stringpiece
  tostring ../util/rune ../util/strutil)
list(TRANSFORM sources REPLACE ".+" "${RE2_DIR}/re2/\\0.cc")
set(tables perl_groups unicode_casefold unicode_groups)
list(TRANSFORM tables REPLACE ".+" "${RE2_TABLES_DIR}/re2/\\0.cc")
flatrun_object_library(re2 ${sources} ${tables})
target_compile_options(re2 PRIVATE ${FLATRUN_COLD_OPTIONS} -w -fno-sanitize=undefined)
# kernels/re2 comes first, to stand in for RE2's own util/logging.h.
target_include_directories(re2 PRIVATE "${PROJECT_SOURCE_DIR}/kernels/re2" "${RE2_DIR}")
set_source_files_properties(kernels/ops/text/regex.cc PROPERTIES
  COMPILE_OPTIONS "-isystem;${RE2_DIR}")
