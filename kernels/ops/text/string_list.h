#pragma once

#include <string_view>

#include "kernels/ops/common/blocks.h"

namespace flatrun {

// Strings that a kernel builds piece by piece, in memory that counts against the model's cap.
class StringList {
 public:
  explicit StringList(const OpContext& op) : op_(op), pacer_(op) {}

  int count() const { return count_; }
  // Adds to the open string. These two poll, so a long run can be stopped.
  Status Append(std::string_view piece);
  // Appends, and ends the open string.
  Status Finish(std::string_view last_piece = {});
  // The tensor must have count() elements.
  Status WriteTo(Tensor& tensor) const;

 private:
  const OpContext& op_;
  Pacer pacer_;
  Buffer bytes_, ends_;
  int size_ = 0, count_ = 0;
};

// Fills output 0 with one string for each of its elements, which `write` leaves open.
Status WriteEachString(const OpContext& op, FunctionRef<Status(int index, StringList& out)> write);

// ASCII's white space.
constexpr std::string_view kSpaces = " \t\n\v\f\r";

}  // namespace flatrun
