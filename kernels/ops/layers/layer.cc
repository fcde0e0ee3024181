#include "kernels/ops/layers/layer.h"

#include <algorithm>
#include <cstring>

#include "kernels/ops/common/reals.h"
#include "kernels/ops/layers/parameters.h"
#include "kernels/ops/layers/products.h"
#include "kernels/ops/layers/workspace.h"
#include "schema/codes_generated.h"

namespace flatrun {
namespace {

constexpr TypeSet kNarrowSignedTypes = {Type::kInt8, Type::kInt4, Type::kInt2};

struct PartnerTypes {
  TypeSet weights, bias, output;
};

PartnerTypes PartnersOf(Type input, bool has_blocks) {
  constexpr TypeSet kSums = {Type::kInt32, Type::kInt64};
  constexpr TypeSet kScaled = {kQuantizedTypes, kSubByteTypes};
  if (has_blocks && kQuantizedTypes.Has(input)) return {kScaled, kSums, input};
  switch (input) {
    case Type::kFloat32:
      return {{input, Type::kFloat16, kScaled}, input, input};
    case Type::kFloat16:
      return {{input, kScaled}, {input, Type::kFloat32}, input};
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

// `axis` is the one along which the tensor may have a scale for each index.
Status CheckScale(const Tensor& tensor, int axis = kAbsent) {
  const Quantization& scaling = tensor.quantization();
  if (!kFloatTypes.Has(tensor.type()) && !tensor.is_quantized()) {
    return Invalid("{} has no scale", tensor);
  }
  if (!scaling.per_channel() || scaling.axis == axis) return Ok();
  return Unsupported("{} has scales along axis {}", tensor, scaling.axis);
}

Status CheckScales(const OpContext& op, const Layer& layer) {
  const Tensor &input = op.input(layer.input), &weights = op.input(layer.weights);
  // Either side of a matrix product may be the weights.
  const bool is_matmul = op.node().op == schema::BuiltinOperator_BATCH_MATMUL;
  FLATRUN_TRY(is_matmul && input.quantization().in_tensors()
                  ? CheckScaleTensors(op, input)
                  : CheckScale(input, is_matmul ? input.quantization().axis : kAbsent));
  FLATRUN_TRY(weights.quantization().in_tensors() ? CheckScaleTensors(op, weights)
                                                  : CheckScale(weights, layer.unit_axis));
  const Tensor* bias = op.optional_input(layer.bias);
  if (bias != nullptr && BiasHasOwnScale(weights, *bias)) {
    FLATRUN_TRY(CheckScale(*bias, bias->quantization().axis));
  }
  return CheckScale(op.output(0));
}

template <typename T>
void ReadOperand(const OpContext& op, const Tensor& tensor, int first, std::span<T> out) {
  if (SumsStoredValues(op)) return ReadElements(tensor, first, out);
  if (kFloatTypes.Has(op.output(0).type())) return ReadHybridWeights(op, tensor, first, out);
  ReadReals(op, tensor, first, out);
}

template <typename T>
void StartAtBias(const Tensor* bias, const Tensor& input, const Tensor& weights, int units,
                 std::span<T> sums) {
  if (bias == nullptr) {
    std::memset(sums.data(), 0, sums.size_bytes());
    return;
  }
  ReadBias(input, weights, *bias, sums.first(units));
  for (size_t done = units; done < sums.size(); done += done) {
    std::copy_n(sums.data(), std::min(done, sums.size() - done), &sums[done]);
  }
}

}  // namespace

template <typename T>
const T* LayerData<T>::Weights(int first, int count) const {
  if (weights.type() == TypeOf<T>()) return weights.data<T>() + first;
  ReadOperand(op, weights, first, std::span(weight_room, count));
  return weight_room;
}

bool Layer::NeedsDouble(const OpContext& op) const {
  constexpr TypeSet kTypes = {kQuantizedTypes, Type::kInt32, Type::kFloat64};
  return kTypes.Has(op.input(input).type()) || terms_in_turn > kMostFloatTerms;
}

Status Layer::Prepare(OpContext& op, const Shape& shape) const {
  const Tensor &x = op.input(input), &w = op.input(weights), &output = op.output(0);
  const Tensor* b = op.optional_input(bias);
  FLATRUN_TRY(op.SetOutput(0, output.type(), shape));
  PartnerTypes partners = PartnersOf(x.type(), w.quantization().in_tensors());
  // A dynamic-range quantiser rounds both sides of a product of two constants.
  if (op.node().op == schema::BuiltinOperator_BATCH_MATMUL && x.type() == Type::kInt8) {
    partners.output = {partners.output, Type::kFloat32};
  }
  FLATRUN_TRY(CheckPartner(x, "weights", &w, partners.weights));
  FLATRUN_TRY(CheckPartner(x, "bias", b, partners.bias));
  FLATRUN_TRY(CheckPartner(x, "output", &output, partners.output));
  if (b != nullptr && b->count() != shape.dims().back() && b->count() != 1) {
    return Invalid("bias {} must have {} values, or one", *b, shape.dims().back());
  }
  if (!SumsStoredValues(op)) {
    FLATRUN_TRY(CheckScales(op, *this));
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
