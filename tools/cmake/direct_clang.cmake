# Compiles with Emscripten's clang itself, leaving emcc only the links. That saves a Python start
# for each file, and gives ccache and clang-tidy a command line they understand.
if(EMSCRIPTEN)
  if(NOT EMSCRIPTEN_CLANG)
    execute_process(COMMAND "${EMSCRIPTEN_ROOT_PATH}/em-config" LLVM_ROOT
      OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND "${EMSCRIPTEN_ROOT_PATH}/emcc" --cflags -pthread
      OUTPUT_VARIABLE flags OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(EMSCRIPTEN_CLANG "\"${llvm}/clang\" ${flags}" CACHE INTERNAL "")
  endif()
  set(CMAKE_C_COMPILE_OBJECT
    "${EMSCRIPTEN_CLANG} <DEFINES> <INCLUDES> <FLAGS> -o <OBJECT> -c <SOURCE>")
  set(CMAKE_CXX_COMPILE_OBJECT "${CMAKE_C_COMPILE_OBJECT}")
endif()
