# Only the .wasm file ships: js/runtime loads it, in place of Emscripten's JavaScript.
set(FLATRUN_LINK_OPTIONS
  --no-entry
  -sSTANDALONE_WASM
  -sIMPORTED_MEMORY
  -sALLOW_MEMORY_GROWTH
  -Wno-pthreads-mem-growth
  # js/runtime/runtime.ts creates a memory within these bounds.
  -sINITIAL_MEMORY=1MB
  -sMAXIMUM_MEMORY=4GB
  # With the stack first, an overflow traps and cannot reach the data.
  -sSTACK_SIZE=512KB
  -Wl,--stack-first
  -sEXPORTED_FUNCTIONS=__emscripten_stack_restore)

# By default wasm-opt inlines every function that has one caller, and so makes most of a load into
# two huge ones. V8 then spends tens of milliseconds optimising code that has already run.
set(FLATRUN_OPTIMIZED_LINK -O3 -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=30)
