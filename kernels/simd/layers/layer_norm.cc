// mean  = MEAN(x)
// scale = RSQRT(MEAN(SQUARED_DIFFERENCE(x, mean)) + epsilon) * gains
// y     = x * scale + (offsets - mean * scale), or x * scale + NEG(mean) * scale

#include "kernels/simd/layers/layer_norm.h"

#include "core/graph/options.h"
#include "kernels/simd/layers/binary.h"
#include "kernels/simd/layers/reduce.h"
#include "kernels/simd/micro/rowwise.h"

namespace flatrun::simd {
namespace {

class LayerNormLayer final : public Layer {
 public:
  explicit LayerNormLayer(const Tensor& x) {
    rows = x.count() / x.dims().back();
    row_bytes = x.dims().back() * sizeof(float);
    cost = 4.0 * x.count() + 80.0 * rows;
  }

  // The inputs are x, epsilon, the gains, and the offsets if there are any.
  void Run(const Job& job) const override {
    const size_t offset = job.rows.begin * row_bytes;
    LayerNorm(job.input<float>(0, offset), job.rows.size(), row_bytes / sizeof(float),
              *job.input<float>(1), job.input<float>(2),
              inputs.size() > 3 ? job.input<float>(3) : nullptr, job.output<float>(offset));
  }
};

// A float tensor, or null once the pattern has failed.
class Trail {
 public:
  Trail(const Lowering& lowering, const Tensor* tensor) : lowering_(&lowering), tensor_(tensor) {}

  const Tensor* get() const { return tensor_; }

  // An operand of the node that writes the tensor, if that is a plain `code`.
  Trail From(int code, int operand = 0) const {
    const OpContext* op = tensor_ == nullptr ? nullptr : lowering_->Producer(*tensor_, code);
    const bool fits = op != nullptr && tensor_->type() == Type::kFloat32 &&
                      FusedActivationOf(*op) == schema::ActivationFunctionType_NONE &&
                      (code != schema::BuiltinOperator_MEAN || KeepsAllButLast(*op));
    return {*lowering_, fits ? &op->input(operand) : nullptr};
  }

 private:
  static bool KeepsAllButLast(const OpContext& mean) {
    const int rank = mean.input(0).rank();
    return rank > 0 && ReducedAxes(mean) == 1U << (rank - 1) && mean.output(0).rank() == rank;
  }

  const Lowering* lowering_;
  const Tensor* tensor_;
};

}  // namespace

bool LowerLayerNorm(const OpContext& op, Lowering& lowering) {
  using enum schema::BuiltinOperator;
  const Trail y(lowering, &op.output(0));
  const Trail scaled = y.From(BuiltinOperator_ADD), shift = y.From(BuiltinOperator_ADD, 1);
  const Trail scale = scaled.From(BuiltinOperator_MUL, 1);
  const Trail widened = scale.From(BuiltinOperator_MUL).From(BuiltinOperator_RSQRT);
  const Trail squares = widened.From(BuiltinOperator_ADD).From(BuiltinOperator_MEAN);
  const Trail mean = squares.From(BuiltinOperator_SQUARED_DIFFERENCE, 1);
  const Tensor* x = mean.From(BuiltinOperator_MEAN).get();
  if (x == nullptr) return false;

  const Tensor* offsets = shift.From(BuiltinOperator_SUB).get();
  const Trail product = offsets == nullptr ? shift : shift.From(BuiltinOperator_SUB, 1);
  const Trail factor = product.From(BuiltinOperator_MUL);
  const Tensor *epsilon = widened.From(BuiltinOperator_ADD, 1).get(),
               *gains = scale.From(BuiltinOperator_MUL, 1).get();
  const auto is_by_column = [&](const Tensor& tensor) {
    return tensor.rank() > 0 && tensor.count() == x->dims().back() &&
           tensor.dims().back() == tensor.count();
  };
  if (scaled.From(BuiltinOperator_MUL).get() != x ||
      squares.From(BuiltinOperator_SQUARED_DIFFERENCE).get() != x ||
      product.From(BuiltinOperator_MUL, 1).get() != scale.get() ||
      (offsets == nullptr ? factor.From(BuiltinOperator_NEG) : factor).get() != mean.get() ||
      epsilon->count() != 1 || !lowering.IsReady(*epsilon) || !is_by_column(*gains) ||
      (offsets != nullptr && !is_by_column(*offsets))) {
    return false;
  }

  auto layer = std::make_unique<LayerNormLayer>(*x);
  layer->inputs = {{lowering.Read(*x), layer->row_bytes}};
  for (const Tensor* parameter : {epsilon, gains, offsets}) {
    if (parameter != nullptr) layer->inputs.push_back({lowering.Read(*parameter)});
  }
  lowering.DefineFromReals(op.output(0), lowering.Add(std::move(layer)));
  return true;
}

}  // namespace flatrun::simd
