// JavaScript writes the numbers in messages, which spares a page the download of printf.
#include "wasm/host.h"

namespace flatrun {

FLATRUN_IMPORT(write_real) int HostWriteReal(double value, char* text);

// NOLINTNEXTLINE(misc-use-internal-linkage): it replaces the one in core/base/format.cc.
int WriteReal(double value, char* text, size_t /*room*/) { return HostWriteReal(value, text); }

}  // namespace flatrun
