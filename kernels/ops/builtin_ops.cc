// Compiled twice for wasm: the common binaries' table has FLATRUN_WITHOUT_RARE_OPS, and the linker
// drops the kernels that it does not name.
#include "kernels/ops/builtin_ops.h"

#include <array>

#include "schema/codes_generated.h"

namespace flatrun {

#define FLATRUN_LISTED_OP(name, ...) std::unique_ptr<Kernel> CreateOp_##name();
#define FLATRUN_LISTED_CUSTOM_OP(name, ...) std::unique_ptr<Kernel> CreateCustomOp_##name();
#include "kernels/ops/op_list.inc"
#undef FLATRUN_LISTED_OP
#undef FLATRUN_LISTED_CUSTOM_OP

#define FLATRUN_COMMON_ENTRY(...) {__VA_ARGS__},
#ifdef FLATRUN_WITHOUT_RARE_OPS
#define FLATRUN_RARE_ENTRY(...)
#else
#define FLATRUN_RARE_ENTRY FLATRUN_COMMON_ENTRY
#endif

#define FLATRUN_LISTED_OP(name, text, rarity) \
  FLATRUN_##rarity##_ENTRY(schema::BuiltinOperator_##name, nullptr, CreateOp_##name)
#define FLATRUN_LISTED_CUSTOM_OP(name, text, rarity) \
  FLATRUN_##rarity##_ENTRY(schema::BuiltinOperator_CUSTOM, text, CreateCustomOp_##name)

std::span<const OpEntry> BuiltinOps() {
  static constexpr auto kOps = std::to_array<OpEntry>({
#include "kernels/ops/op_list.inc"
  });
  return kOps;
}

}  // namespace flatrun
