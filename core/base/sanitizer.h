#pragma once

#include <cstddef>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define FLATRUN_ASAN
#endif
#endif

namespace flatrun {

// AddressSanitizer knows only where an allocation ends. These tell it which parts are off limits.
#ifdef FLATRUN_ASAN
constexpr bool kHasAddressSanitizer = true;
inline void Forbid(const void* bytes, size_t size) { __asan_poison_memory_region(bytes, size); }
inline void Allow(const void* bytes, size_t size) { __asan_unpoison_memory_region(bytes, size); }
#else
constexpr bool kHasAddressSanitizer = false;
inline void Forbid(const void* /*bytes*/, size_t /*size*/) {}
inline void Allow(const void* /*bytes*/, size_t /*size*/) {}
#endif

}  // namespace flatrun
