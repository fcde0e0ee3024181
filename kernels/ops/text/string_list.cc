#include "kernels/ops/text/string_list.h"

#include <algorithm>

namespace flatrun {

Status StringList::Append(std::string_view piece) {
  const uint64_t size = uint64_t{piece.size()} + size_;
  if (size > kMaxTensorSize) return OverLimit("its strings take over {} bytes", kMaxTensorSize);
  FLATRUN_TRY(bytes_.Grow(op_.allocator(), size));
  std::ranges::copy(piece, bytes_.data<char>() + size_);
  size_ = static_cast<int>(size);
  return pacer_.Spend(piece.size() + 1);
}

Status StringList::Finish(std::string_view last_piece) {
  FLATRUN_TRY(Append(last_piece));
  if (count_ == kMaxStrings) return OverLimit("it makes over {} strings", kMaxStrings);
  FLATRUN_TRY(ends_.Grow(op_.allocator(), sizeof(int) * (count_ + 1)));
  ends_.data<int>()[count_++] = size_;
  return Ok();
}

Status StringList::WriteTo(Tensor& tensor) const {
  const int* ends = ends_.data<int>();
  return tensor.SetStrings([&](int i) {
    return std::string_view(bytes_.data<char>() + (i == 0 ? 0 : ends[i - 1]),
                            bytes_.data<char>() + ends[i]);
  });
}

Status WriteEachString(const OpContext& op, FunctionRef<Status(int index, StringList& out)> write) {
  StringList strings(op);
  for (int i = 0; i < op.output(0).count(); ++i) {
    FLATRUN_TRY(write(i, strings));
    FLATRUN_TRY(strings.Finish());
  }
  return strings.WriteTo(op.output(0));
}

}  // namespace flatrun
