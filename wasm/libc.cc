// What the C library would otherwise bring or ask for, where JavaScript does it for less.
#include <wasi/api.h>

#include "core/base/format.h"
#include "wasm/host.h"

namespace flatrun {

FLATRUN_IMPORT(write_real) int HostWriteReal(double value, char* text);
FLATRUN_IMPORT(now_ms) double HostNowMs();

// It replaces the weak one in core/base/format.cc, and so spares a page the download of printf.
int WriteReal(double value, char* text, size_t /*room*/) { return HostWriteReal(value, text); }

// As an import, WASI's clock would cost two BigInts at each of a load's thousands of polls.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" __wasi_errno_t __wasi_clock_time_get(__wasi_clockid_t /*id*/,
                                                __wasi_timestamp_t /*precision*/,
                                                __wasi_timestamp_t* time) {
  *time = static_cast<__wasi_timestamp_t>(HostNowMs() * 1e6);
  return __WASI_ERRNO_SUCCESS;
}

}  // namespace flatrun
