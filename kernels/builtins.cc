#include "core/builtins.h"

#include "kernels/ops/builtin_ops.h"
#include "kernels/simd/delegate.h"

namespace flatrun {

OpResolver BuiltinResolver() { return OpResolver(BuiltinOps()); }

std::shared_ptr<Delegate> TunedDelegate() { return MakeSimdDelegate(); }

Status CheckTunedTarget() { return CheckTarget(); }

}  // namespace flatrun
