// The addon's side of binding/host.h.
#pragma once

#include <memory>

#include "native/export.h"

#define FLATRUN_FUNCTION(name, Result, ...)                    \
  Result name(__VA_ARGS__);                                    \
  const Export name##_export(#name, CallWithNumbers<&(name)>); \
  Result name(__VA_ARGS__)
#define FLATRUN_IMPORT(name)
#define FLATRUN_PER_THREAD thread_local

namespace flatrun {

constexpr bool kSharesMemory = false;

// The calling session keeps the object until it is freed, or else until its Node thread ends.
void Own(std::shared_ptr<void> object);
void Free(void* object);

template <typename T>
T* Hand(T* object) {
  if (object != nullptr) Own(std::shared_ptr<T>(object));
  return object;
}

}  // namespace flatrun
