#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/capi/c_api_types.h"
#include "core/runtime/tensor.h"

namespace flatrun::capi {

// Text in a verified file ends in a NUL.
inline const char* AsCString(std::string_view text) { return text.empty() ? "" : text.data(); }

TfLiteType CTypeOf(Type type);
Result<Type> TypeOfCode(TfLiteType code);

// The fields of a TfLiteTensor that the file decides, with the arrays that they point to.
class TensorDescription : public TfLiteTensor {
 public:
  explicit TensorDescription(const Tensor& tensor);
  TensorDescription(const TensorDescription&) = delete;

 private:
  void DescribeQuantization(const Quantization& source);

  // Each is a size, and then the items.
  std::array<int, 1 + kMaxRank> signature_{};
  std::vector<int> scales_, zero_points_;
  TfLiteAffineQuantization affine_{};
};

}  // namespace flatrun::capi
