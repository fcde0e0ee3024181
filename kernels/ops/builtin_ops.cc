#include "kernels/ops/builtin_ops.h"

#include <array>

#include "schema/codes_generated.h"

namespace flatrun {

#define FLATRUN_LISTED_OP(name) std::unique_ptr<Kernel> CreateOp_##name();
#define FLATRUN_LISTED_CUSTOM_OP(name) std::unique_ptr<Kernel> CreateCustomOp_##name();
#include "kernels/ops/op_list.inc"
#undef FLATRUN_LISTED_OP
#undef FLATRUN_LISTED_CUSTOM_OP

#define FLATRUN_LISTED_OP(name) {schema::BuiltinOperator_##name, nullptr, CreateOp_##name},
#define FLATRUN_LISTED_CUSTOM_OP(name) \
  {schema::BuiltinOperator_CUSTOM, #name, CreateCustomOp_##name},

std::span<const OpEntry> BuiltinOps() {
  static constexpr auto kOps = std::to_array<OpEntry>({
#include "kernels/ops/op_list.inc"
  });
  return kOps;
}

}  // namespace flatrun
