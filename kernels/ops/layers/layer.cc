#include "kernels/ops/layers/layer.h"

#include <algorithm>
#include <cstring>

#include "kernels/ops/common/reals.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/layers/workspace.h"
#include "schema/codes_generated.h"

namespace flatrun {
namespace {

constexpr TypeSet kNarrowSignedTypes = {Type::kInt8, Type::kInt4, Type::kInt2};

struct PartnerTypes {
  TypeSet weights, bias, output;
};

PartnerTypes PartnersOf(Type input) {
  constexpr TypeSet kSums = {Type::kInt32, Type::kInt64};
  switch (input) {
    case Type::kFloat32:
      return {{input, Type::kFloat16, kNarrowSignedTypes, Type::kUInt8}, input, input};
    case Type::kUInt8:
      return {input, Type::kInt32, {input, Type::kInt16}};
    case Type::kInt8:
      return {kNarrowSignedTypes, Type::kInt32, {input, Type::kInt16, Type::kInt32}};
    case Type::kInt16:
      return {{input, kNarrowSignedTypes}, kSums, {input, Type::kInt8}};
    default:
      return {input, input, input};
  }
}

Status CheckPartner(const Tensor& input, const char* role, const Tensor* partner, TypeSet types) {
  if (partner == nullptr || types.Has(partner->type())) return Ok();
  return Unsupported("{} {} does not go with an input of {}, which takes {}", role, *partner,
                     input.type(), types);
}

// int32 outputs are plain sums of the stored values.
bool SumsStoredValues(const OpContext& op) { return op.output(0).type() == Type::kInt32; }

Status CheckScales(const OpContext& op, const Tensor& input, const Tensor& weights, int unit_axis) {
  const Quantization& scaling = weights.quantization();
  if (scaling.in_tensors()) {
    if (input.type() == Type::kFloat32) return CheckScaleTensors(op, weights);
    return Unsupported("blockwise weights {} need a float32 input", weights);
  }
  const Tensor* output = &op.output(0);
  for (const Tensor* tensor : {&input, &weights, output}) {
    if (!kFloatTypes.Has(tensor->type()) && !tensor->is_quantized()) {
      return Invalid("{} has no scale", *tensor);
    }
    if (tensor->quantization().per_channel() && (tensor != &weights || scaling.axis != unit_axis)) {
      return Unsupported("{} has scales along axis {}", *tensor, tensor->quantization().axis);
    }
  }
  return Ok();
}

template <typename T>
void ReadOperand(const OpContext& op, const Tensor& tensor, int first, std::span<T> out) {
  if (SumsStoredValues(op)) return ReadElements(tensor, first, out);
  ReadReals(tensor, first, out);
}

// The scale of an integer bias is that of the products, whatever the file says.
template <typename T>
void StartAtBias(const Tensor* bias, const Tensor& input, const Tensor& weights, int units,
                 std::span<T> sums) {
  if (bias == nullptr) {
    std::memset(sums.data(), 0, sums.size_bytes());
    return;
  }
  ReadElements(*bias, 0, sums.first(units));
  for (int unit = 0; input.is_quantized() && unit < units; ++unit) {
    sums[unit] *= T{input.quantization().scale()} * weights.quantization().scale(unit);
  }
  for (size_t done = units; done < sums.size(); done += done) {
    std::copy_n(sums.data(), std::min(done, sums.size() - done), &sums[done]);
  }
}

}  // namespace

void ReadHybridWeights(const OpContext& op, const Tensor& weights, int first,
                       std::span<float> out) {
  if (weights.type() != Type::kUInt8) return ReadReals(op, weights, first, out);
  TensorInfo info = weights.info();
  info.type = Type::kInt8;
  info.quantization.zero_points = {};
  Tensor signed_weights(info, op.allocator());
  signed_weights.Borrow(weights.bytes());
  if (signed_weights.SetShape(weights.shape()).ok()) ReadReals(op, signed_weights, first, out);
}

template <typename T>
const T* LayerData<T>::Weights(int first, int count) const {
  if (weights.type() == TypeOf<T>()) return weights.data<T>() + first;
  if constexpr (std::is_same_v<T, float>) {
    ReadHybridWeights(op, weights, first, std::span(weight_room, count));
  } else {
    ReadOperand(op, weights, first, std::span(weight_room, count));
  }
  return weight_room;
}

bool Layer::NeedsDouble(const OpContext& op) const {
  constexpr TypeSet kTypes = {kQuantizedTypes, Type::kInt32, Type::kFloat64};
  return kTypes.Has(op.input(input).type());
}

Status Layer::Prepare(OpContext& op, const Shape& shape) const {
  const Tensor &x = op.input(input), &w = op.input(weights), &output = op.output(0);
  const Tensor* b = op.optional_input(bias);
  FLATRUN_TRY(op.SetOutput(0, output.type(), shape));
  const PartnerTypes partners = PartnersOf(x.type());
  FLATRUN_TRY(CheckPartner(x, "weights", &w, partners.weights));
  FLATRUN_TRY(CheckPartner(x, "bias", b, partners.bias));
  FLATRUN_TRY(CheckPartner(x, "output", &output, partners.output));
  if (b != nullptr && b->count() != shape.dims().back()) {
    return Invalid("bias {} must have {} values", *b, shape.dims().back());
  }
  if (!SumsStoredValues(op)) {
    FLATRUN_TRY(CheckScales(op, x, w, unit_axis));
  } else if (x.type() == Type::kInt8 && op.node().op != schema::BuiltinOperator_BATCH_MATMUL) {
    return Unsupported("output {} must have the input's type", output);
  }
  const Type type = NeedsDouble(op) ? Type::kFloat64 : Type::kFloat32;
  const int weight_room = w.type() == type ? 0 : std::min(w.count(), weights_at_once);
  RequestWorkspace(op, type, {&x, &output}, spare_count + weight_room);
  return Ok();
}

template <typename T>
Status Layer::RunAs(OpContext& op, FunctionRef<Status(const LayerData<T>&)> accumulate) const {
  const Tensor &x = op.input(input), &w = op.input(weights);
  Tensor& output = op.output(0);
  Workspace<T> workspace(op);
  const std::span<T> inputs = workspace.RoomFor(x), sums = workspace.RoomFor(output);
  if (x.type() != TypeOf<T>()) ReadOperand(op, x, 0, inputs);
  StartAtBias(op.optional_input(bias), x, w, output.dims().back(), sums);
  T* spare = workspace.Take(spare_count).data();
  FLATRUN_TRY(accumulate({inputs.data(), sums.data(), spare, op, w, workspace.Take(0).data()}));
  if (activation.kind == Activation::kClamp) {
    Clamp(sums.data(), sums.size(), activation.min, activation.max);
  } else {
    for (T& sum : sums) sum = activation(static_cast<float>(sum));
  }
  if (SumsStoredValues(op)) {
    WriteElements(output, 0, sums);
  } else if (output.type() != TypeOf<T>()) {
    WriteReals(output, 0, sums);
  }
  return Ok();
}

template struct LayerData<float>;
template struct LayerData<double>;
template Status Layer::RunAs(OpContext&, FunctionRef<Status(const LayerData<float>&)>) const;
template Status Layer::RunAs(OpContext&, FunctionRef<Status(const LayerData<double>&)>) const;

}  // namespace flatrun
