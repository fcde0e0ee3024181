#include "kernels/ops/common/domain.h"

#include "kernels/ops/common/reals.h"

namespace flatrun {
namespace {

template <typename T>
void WidenReals(const Tensor& tensor, int first, int count, void* out) {
  const std::span values(static_cast<T*>(out), count);
  IsScaled(tensor) ? ReadReals(tensor, first, values) : ReadElements(tensor, first, values);
}

template <typename T>
void NarrowReals(Tensor& tensor, int first, int count, const void* in) {
  const std::span values(static_cast<const T*>(in), count);
  IsScaled(tensor) ? WriteReals(tensor, first, values) : WriteElements(tensor, first, values);
}

template <typename From, typename To>
void CopyParts(const From* in, To* out, int count) {
  for (int i = 0; i < 2 * count; ++i) out[i] = static_cast<To>(in[i]);
}

}  // namespace

bool IsScaled(const Tensor& tensor) {
  return tensor.is_quantized() && kQuantizedTypes.Has(tensor.type());
}

Domain DomainOf(const Tensor& tensor) {
  if (tensor.type() == Type::kFloat64) return Domain::kDouble;
  if (kComplexTypes.Has(tensor.type())) return Domain::kComplex;
  return kFloatTypes.Has(tensor.type()) || IsScaled(tensor) ? Domain::kFloat : Domain::kInteger;
}

Status ExpectPerTensor(const Tensor& tensor) {
  if (!tensor.quantization().per_channel() && !tensor.quantization().in_tensors()) return Ok();
  return Unsupported("\"{}\" has more than one scale", tensor.info().name);
}

Status ExpectAlike(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type()) {
    return Invalid("{} and \"{}\" {} differ in type", a, b.info().name, b.type());
  }
  FLATRUN_TRY(ExpectPerTensor(a));
  FLATRUN_TRY(ExpectPerTensor(b));
  if (IsScaled(a) == IsScaled(b)) return Ok();
  return Invalid("only one of \"{}\" and \"{}\" has a scale", a.info().name, b.info().name);
}

void Widen(Domain domain, const Tensor& tensor, int first, int count, void* out) {
  if (domain == Domain::kFloat) {
    WidenReals<float>(tensor, first, count, out);
  } else if (domain == Domain::kDouble) {
    WidenReals<double>(tensor, first, count, out);
  } else if (domain == Domain::kInteger) {
    ReadElements(tensor, first, std::span(static_cast<int64_t*>(out), count));
  } else if (tensor.type() == Type::kComplex64) {
    CopyParts(tensor.data<float>() + 2 * first, static_cast<double*>(out), count);
  } else {
    CopyParts(tensor.data<double>() + 2 * first, static_cast<double*>(out), count);
  }
}

void Narrow(Domain domain, Tensor& tensor, int first, int count, const void* values) {
  if (domain == Domain::kFloat) {
    NarrowReals<float>(tensor, first, count, values);
  } else if (domain == Domain::kDouble) {
    NarrowReals<double>(tensor, first, count, values);
  } else if (domain == Domain::kInteger) {
    WriteElements(tensor, first, std::span(static_cast<const int64_t*>(values), count));
  } else if (tensor.type() == Type::kComplex64) {
    CopyParts(static_cast<const double*>(values), tensor.data<float>() + 2 * first, count);
  } else {
    CopyParts(static_cast<const double*>(values), tensor.data<double>() + 2 * first, count);
  }
}

}  // namespace flatrun
