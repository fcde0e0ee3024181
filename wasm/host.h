// The wasm binary's side of binding/host.h.
#pragma once

#include "wasm/gpu.h"

// js/runtime/exports.ts declares the other side of both.
#define FLATRUN_EXPORT(name) [[clang::export_name(#name), gnu::used]]
#define FLATRUN_IMPORT(name) extern "C" [[clang::import_module("host"), clang::import_name(#name)]]

#define FLATRUN_FUNCTION(name, Result, ...) FLATRUN_EXPORT(name) Result name(__VA_ARGS__)
#define FLATRUN_PER_THREAD [[clang::no_destroy]]

namespace flatrun {

constexpr bool kSharesMemory = true;

// What JavaScript leaves behind goes with the heap.
template <typename T>
T* Hand(T* object) {
  return object;
}

template <typename T>
void Free(T* object) {
  delete object;
}

}  // namespace flatrun
