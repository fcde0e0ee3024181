#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/capi/reporter.h"
#include "core/runtime/subgraph.h"

namespace flatrun::capi {

// Text in a verified file ends in a NUL.
inline const char* AsCString(std::string_view text) { return text.empty() ? "" : text.data(); }

// A tensor as a C program sees it, with the arrays that the struct points to.
class TensorView : public TfLiteTensor {
 public:
  TensorView(Subgraph& subgraph, int index, const Reporter& reporter);
  TensorView(const TensorView&) = delete;

  // Until the subgraph is allocated, only a constant shows its data.
  void Update(bool is_allocated);

  TfLiteStatus CopyFrom(const void* from, size_t size);
  TfLiteStatus CopyTo(void* to, size_t size) const;

 private:
  // A size, and then the items.
  using DimsArray = std::array<int, 1 + kMaxRank>;

  void DescribeQuantization();
  Status CheckCopy(const void* other, size_t size, size_t expected_size) const;
  Status Write(const void* from, size_t size);

  Tensor& tensor_;
  const Reporter& reporter_;
  bool is_input_;
  DimsArray dims_{}, signature_{};
  std::vector<int> scales_, zero_points_;
  TfLiteAffineQuantization affine_{};
};

}  // namespace flatrun::capi
