#include "kernels/ops/resource/handle.h"

namespace flatrun {

Status Handle::Prepare(OpContext& op) {
  const TensorInfo& declared = op.output(0).info();
  FLATRUN_TRY_ASSIGN(const std::string key, key_of(op));
  id = op.state().ResourceId(key);
  return op.SetOutput(0, declared.type == Type::kInt32 ? Type::kInt32 : Type::kResource,
                      declared.shape.rank() == 0 ? Shape{} : Shape{1});
}

Status Handle::Run(OpContext& op) const {
  *op.output(0).data<int32_t>() = id;
  return Ok();
}

Result<Object*> ResourceOf(const OpContext& op) {
  const Tensor& handle = op.input(0);
  if (handle.count() != 1) return Invalid("{} must be a single handle", handle);
  return op.state().Find(IdOf(op));
}

}  // namespace flatrun
