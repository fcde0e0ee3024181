# Each file of wasm/helpers is a module of its own, which tools/bundle.mjs embeds in the helper that
# uses it. So a helper needs neither the runtime's binary nor a download. The modules use no C
# library, and are linked without Emscripten's.
separate_arguments(compiler NATIVE_COMMAND "${EMSCRIPTEN_CLANG}")
list(GET compiler 0 compiler)
cmake_path(REPLACE_FILENAME compiler wasm-ld OUTPUT_VARIABLE linker)

flatrun_glob(sources wasm/helpers/*.cc)
set(modules)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_library(helper_${name} OBJECT EXCLUDE_FROM_ALL ${source})
  target_include_directories(helper_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(helper_${name} PRIVATE -Os -Wall -Wextra -Werror)
  set(module flatrun-${name}.wasm)
  add_custom_command(OUTPUT ${module}
    COMMAND "${linker}" --no-entry --strip-all --compress-relocations
      -z stack-size=1024 --stack-first $<TARGET_OBJECTS:helper_${name}> -o ${module}
    DEPENDS helper_${name} $<TARGET_OBJECTS:helper_${name}>
    VERBATIM)
  list(APPEND modules ${module})
endforeach()
add_custom_target(helper_modules DEPENDS ${modules})
